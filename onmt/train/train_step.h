#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onmt/train/gradient_exchange.h"
#include "onmt/train/loss_scale.h"
#include "onmt/train/stop_request.h"
#include "onmt/train/train_options.h"

namespace onmt {

// The sizes that the memory plan has settled.
struct StepLimits {
  Index table_rows = 0;   // The most embedding rows that an update should use.
  Index part_tokens = 0;  // The most padded tokens in a micro-batch; 0 is no limit.
  Context::Footprint footprint;
};

struct UpdateResult {
  Index source_tokens = 0;
  Index target_tokens = 0;  // With any </s>.
  double negative_log_likelihood = 0;
  std::map<std::string, double> other_losses;  // The totals of all but the model's first loss.
  bool was_applied = true;                     // False if the gradient was not finite.
  std::optional<StopCause> stop;               // Set if any worker was asked to stop.
};

// Runs updates: forward, backward, the all-reduce, the optimiser and the weight average.
class TrainStep {
 public:
  TrainStep(Model& model, const Recipe& recipe, const StepLimits& limits,
            Communicator& communicator);

  // Queues one update, from the batches' summed gradients divided by their sentences. This worker
  // runs its share of the batches. Nothing is read back, so a GPU stays busy.
  void update(const GlobalBatch& batches, Index number, double rate,
              std::optional<StopCause> stop = std::nullopt);
  // Whether collect() must come before the next update.
  bool is_full() const;
  // Waits for the queued updates.
  std::vector<UpdateResult> collect();

  // The context is unused between updates, so validation can borrow its memory.
  Context& context() { return ctx_; }
  const StepLimits& limits() const { return limits_; }
  WeightAverage& average() { return average_; }

  // A checkpoint's model has the averaged weights. These save and restore the remaining state.
  void store(ArchiveWriter& archive) const;
  void load(const Archive& archive);

 private:
  Floats totals() const;
  void add_gradients(const GlobalBatch& batches, Floats current);
  void run_or_replay(const PairBatch& batch, FunctionRef<void()> step);

  Model& model_;
  std::vector<std::string> loss_names_;
  StepLimits limits_;
  Communicator& communicator_;
  GradientExchange exchange_;
  Context ctx_;
  // CUDA graphs, by batch shape and embedding gradient rows. Null for a shape seen only once.
  std::map<std::pair<std::vector<Index>, Index>, std::unique_ptr<Recording>> recordings_;
  Index recorded_ = 0;
  LossScale loss_scale_;
  Optimizer optimizer_;
  WeightAverage average_;
  Buffer totals_;
  std::vector<UpdateResult> queued_;
};

}  // namespace onmt
