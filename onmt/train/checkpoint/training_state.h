#pragma once

#include <optional>

#include "onmt/train/batch_cursor.h"
#include "onmt/train/schedule.h"

namespace onmt {

// Where a run stands. With the weights, the optimiser and the recipe, it decides all that follows:
// shuffling and dropout are functions of the seed and of these counters.
struct TrainingState {
  DataPosition position;
  Index updates = 0;
  Index rollbacks = 0;
  Schedule::State schedule;

  Index validated_update = -1;
  std::optional<double> last_epoch_score;
  std::optional<double> best_score;
  Index validations_since_best = 0;

  void describe(OptionSet& v) {
    position.describe(v);
    v("updates", updates, "", at_least(0));
    v("rollbacks", rollbacks, "", at_least(0));
    schedule.describe(v);
    v("validated_update", validated_update, "");
    v("last_epoch_score", last_epoch_score, "");
    v("best_score", best_score, "");
    v("validations_since_best", validations_since_best, "");
  }
};

}  // namespace onmt
