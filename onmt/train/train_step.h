#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "onmt/train/gradient_exchange.h"
#include "onmt/train/loss_scale.h"
#include "onmt/train/step_cache.h"
#include "onmt/train/stop_request.h"
#include "onmt/train/train_options.h"

namespace onmt {

// From the memory plan.
struct StepLimits {
  Index table_rows = 0;   // The most that an update is expected to select.
  Index part_tokens = 0;  // See split().
  Context::Footprint footprint;
};

struct UpdateResult {
  Index source_tokens = 0;
  Index target_tokens = 0;  // With any </s>.
  double negative_log_likelihood = 0;
  std::map<std::string, double> other_losses;  // The totals of all but the model's first loss.
  bool was_applied = true;                     // False if the gradient was not finite.
  std::optional<StopCause> stop;               // If any worker was asked to.
};

// All that learning changes: the weights, the optimiser's moments and the average.
class TrainStep {
 public:
  TrainStep(Model& model, const Recipe& recipe, const StepLimits& limits,
            Communicator& communicator);

  // Queues one update from the round's summed gradients, divided by its sentences. This worker runs
  // its share of the batches. It reads nothing back, so a GPU is kept busy.
  void update(const Round& round, Index number, double rate,
              std::optional<StopCause> stop = std::nullopt);
  // Whether collect() must come before the next update.
  bool is_full() const;
  // Waits for the queued updates.
  std::vector<UpdateResult> collect();

  // Free between updates, so validation can borrow its memory.
  Context& context() { return ctx_; }
  const StepLimits& limits() const { return limits_; }
  WeightAverage& average() { return average_; }

  // The archive's model is the averaged one; these add and restore the rest.
  void store(ArchiveWriter& archive) const;
  void load(const Archive& archive);

 private:
  Floats totals() const;
  void add_gradients(const Round& round, Floats current);

  Model& model_;
  std::vector<std::string> loss_names_;
  StepLimits limits_;
  Communicator& communicator_;
  GradientExchange exchange_;
  Context ctx_;
  StepCache steps_;
  LossScale loss_scale_;
  Optimizer optimizer_;
  WeightAverage average_;
  Buffer totals_;
  std::vector<UpdateResult> queued_;
};

}  // namespace onmt
