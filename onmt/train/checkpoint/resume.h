// Where a run starts: afresh, from another model's weights, or where a checkpoint left off.
#pragma once

#include <optional>

#include "onmt/data/corpora.h"
#include "onmt/data/side.h"
#include "onmt/train/checkpoint/run_names.h"
#include "onmt/train/checkpoint/training_state.h"
#include "onmt/train/train_options.h"

namespace onmt {

struct Start {
  TrainOptions options;  // Those given, over the chosen recipe or what the origin stores.
  BySide<Codec> codecs;  // The model's. The data's ids mean the same in them.
  std::optional<ModelFile> origin;
  TrainingState state;
  bool scales_rate = false;      // By the first validation, as the rule for fine-tuning says.
  bool fits_time_limit = false;  // The last update is moved so that the run ends in time.
  bool has_new_data = false;     // A run is carried on with other data than its checkpoint's.

  bool fine_tunes() const { return origin && !options.continues; }
};

// Each option that differs from the origin's is reported, or refused if it cannot change. It leaves
// `data` in the model's codecs.
Start find_start(const TrainOptions& options, Settings given, Corpora& data, const RunNames& names,
                 std::optional<double> time_limit);

// For a rollback: `first`, moved on to the run's latest checkpoint.
Start at_latest_checkpoint(const Start& first, const Corpora& data, const RunNames& names);

}  // namespace onmt
