#pragma once

#include "onmt/train/train_options.h"

namespace onmt {

// Runs onmt-train. `given` holds the options that the user set; the rest may come from -train_from.
void train(const TrainOptions& options, const Settings& given);

}  // namespace onmt
