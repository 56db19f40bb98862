// Checks before the first update: that the data, the options and the workers suit each other.
#pragma once

#include "onmt/parallel/communicator.h"
#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// Refuses data and options that are not for this type of model.
void check_start(const Start& start, const Corpora& data);

// Logs the sizes, and warns of options that make little sense with this data.
void describe_start(const Start& start, const Corpora& data);

// Throws on every worker if any two workers differ in data, options or checkpoint.
void check_workers_match(Communicator& communicator, const Start& start, const Corpora& data,
                         const Backend& backend);

}  // namespace onmt
