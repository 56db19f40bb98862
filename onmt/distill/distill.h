#pragma once

#include "onmt/distill/distill_options.h"

namespace onmt {

// Runs onmt-distill: sequence-level distillation (Kim and Rush, 2016). Each stage keeps its result
// in the folder NAME.work, so the same command carries on where an earlier one stopped.
void distill(const DistillOptions& options, const Settings& given);

}  // namespace onmt
