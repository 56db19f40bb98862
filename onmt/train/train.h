#pragma once

#include "onmt/train/train_options.h"

namespace onmt {

// With -train_from, options that `given` does not name may come from that file.
void train(const TrainOptions& options, const Settings& given);

}  // namespace onmt
