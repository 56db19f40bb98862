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

  // The vocabulary sizes of the model that fine-tuning began from, if the run has appended tokens.
  BySide<Index> known_tokens{};

  Index validated_update = -1;
  std::optional<double> last_epoch_score;
  std::optional<double> best_score;
  Index validations_since_best = 0;

  void describe(OptionSet& v) {
    v("epoch", position.epoch, "", at_least(1));
    v("batches_done", position.batches_done, "", at_least(0));
    v("group", position.group, "", at_least(0));
    v("updates", updates, "", at_least(0));
    v("rollbacks", rollbacks, "", at_least(0));
    v("rate_factor", schedule.factor, "");
    v("is_decaying", schedule.is_decaying, "");
    v("known_source_tokens", known_tokens[kSource], "", at_least(0));
    v("known_target_tokens", known_tokens[kTarget], "", at_least(0));
    v("validated_update", validated_update, "");
    v("last_epoch_score", last_epoch_score, "");
    v("best_score", best_score, "");
    v("validations_since_best", validations_since_best, "");
  }
};

}  // namespace onmt
