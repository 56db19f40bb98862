// Where a run starts: afresh, from another model's weights, or where a checkpoint left off.
#pragma once

#include <optional>

#include "onmt/data/corpora.h"
#include "onmt/data/pair_stream.h"
#include "onmt/train/run_names.h"
#include "onmt/train/train_options.h"
#include "onmt/train/training_state.h"

namespace onmt {

struct Start {
  TrainOptions options;  // Those given, over what the origin stores.
  BySide<Codec> codecs;  // The model's. The data's ids mean the same in them.
  std::optional<ModelFile> origin;
  TrainingState state;
};

// Each option that differs from the origin's is reported, or refused if it cannot change.
Start find_start(const TrainOptions& options, const Settings& given, const Corpora& data,
                 const RunNames& names);

}  // namespace onmt
