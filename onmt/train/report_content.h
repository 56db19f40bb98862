// What a run tells its report, besides the measurements.
#pragma once

#include <vector>

#include "onmt/report/run_record.h"
#include "onmt/train/train_options.h"

namespace onmt {

// Fills in every field except `last_update`.
RunSetup setup_of(const TrainOptions& options, const Model& model, const Dataset& data,
                  Index workers);

// The model's translations, tags or continuations for a few fixed validation lines. On failure it
// warns and returns no samples. Resets `ctx`.
std::vector<Sample> take_samples(Context& ctx, const Model& model, const Dataset& data,
                                 const DecodingOptions& decoding);

}  // namespace onmt
