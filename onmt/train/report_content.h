// What a run tells its report, besides the measurements.
#pragma once

#include <vector>

#include "onmt/report/run_record.h"
#include "onmt/train/train_options.h"

namespace onmt {

// All but the last update.
RunSetup setup_of(const TrainOptions& options, const Model& model, const Dataset& data,
                  Index workers);

// The model's answers to a few lines of the validation set, always the same ones: translations,
// tags, or continuations. A failure is a warning, and gives none. Resets `ctx`.
std::vector<Sample> take_samples(Context& ctx, const Model& model, const Dataset& data,
                                 const DecodingOptions& decoding);

}  // namespace onmt
