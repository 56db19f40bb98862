#pragma once

#include <optional>

#include "onmt/train/schedule.h"

namespace onmt {

// Where a run stands. With the weights, the optimiser and the recipe, it decides all that follows:
// shuffling and dropout are functions of the seed and of these counters.
struct TrainingState {
  Index epoch = 1;
  Index batches_done = 0;  // Of this epoch.
  Index updates = 0;
  Schedule::State schedule;

  Index validated_update = -1;
  std::optional<double> last_epoch_score;
  std::optional<double> best_score;
  Index validations_since_best = 0;

  void describe(OptionSet& v) {
    v("epoch", epoch, "", at_least(1));
    v("batches_done", batches_done, "", at_least(0));
    v("updates", updates, "", at_least(0));
    schedule.describe(v);
    v("validated_update", validated_update, "");
    v("last_epoch_score", last_epoch_score, "");
    v("best_score", best_score, "");
    v("validations_since_best", validations_since_best, "");
  }
};

}  // namespace onmt
