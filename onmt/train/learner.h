#pragma once

#include <span>
#include <vector>

#include "onmt/train/loss_scale.h"
#include "onmt/train/step_cache.h"
#include "onmt/train/train_options.h"

namespace onmt {

using Batch = std::vector<TokenPair>;

struct UpdateResult {
  Index source_tokens = 0;
  Index target_tokens = 0;  // With </s>.
  double negative_log_likelihood = 0;
  bool was_applied = true;  // False if the gradient was not finite.
};

// All that learning changes: the weights, the optimiser's moments and the average.
class Learner {
 public:
  // No update may have more than `most_tokens` tokens, both sides together.
  Learner(TranslationModel& model, const Recipe& recipe, Index most_tokens);

  // Queues one update from the batches' summed gradients, divided by their sentences. It reads
  // nothing back, so a GPU is kept busy.
  void update(std::span<const Batch> batches, Index number, double rate);
  // Whether collect() must come before the next update.
  bool is_full() const;
  // Waits for the queued updates.
  std::vector<UpdateResult> collect();

  // Free between updates, so validation can borrow its memory.
  Context& context() { return ctx_; }
  WeightAverage& average() { return average_; }

  // The archive's model is the averaged one; these add and restore the rest.
  void store(ArchiveWriter& archive) const;
  void load(const Archive& archive);

 private:
  Tensor totals() const;

  TranslationModel& model_;
  Context ctx_;
  StepCache steps_;
  LossScale loss_scale_;
  Optimizer optimizer_;
  WeightAverage average_;
  Buffer totals_;
  std::vector<UpdateResult> queued_;
};

}  // namespace onmt
