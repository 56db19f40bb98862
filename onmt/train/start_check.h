// Whether a run's data, options and model suit each other.
#pragma once

#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// Refuses data and options that are not for this type of model.
void check_start(const Start& start, const Corpora& data);

// Logs the sizes, and warns of options that make little sense with this data.
void describe_start(const Start& start, const Corpora& data);

}  // namespace onmt
