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
  TrainOptions options;  // The user's options, over the chosen recipe or the stored options.
  BySide<Codec> codecs;  // The model's tokenizers and vocabularies.
  std::optional<ModelFile> model_file;  // The checkpoint to resume, or the model to fine-tune.
  TrainingState state;
  bool scales_rate = false;      // The first validation scales the fine-tuning learning rate.
  bool fits_time_limit = false;  // The last update is moved so that the run ends in time.
  bool has_new_data = false;     // The run resumes with other data than its checkpoint had.
  std::string fast_paths;        // Those that a resumed run began with, as its checkpoint has them.

  bool fine_tunes() const { return model_file && !options.continues; }
};

// Logs each option that differs from the stored value, or refuses it if it cannot change.
// Re-encodes `data` with the model's codecs.
Start find_start(const TrainOptions& options, Settings given, Corpora& data, const RunNames& names,
                 std::optional<double> time_limit);

// For a rollback: `first`, moved on to the run's latest checkpoint.
Start at_latest_checkpoint(const Start& first, const Corpora& data, const RunNames& names);

}  // namespace onmt
