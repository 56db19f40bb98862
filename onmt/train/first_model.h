// The model that a run starts from.
#pragma once

#include "onmt/parallel/communicator.h"
#include "onmt/train/resume.h"

namespace onmt {

// Refuses data and options that are not for this type of model.
void check_start(const Start& start, const Corpora& data, Settings given);

// Logs the sizes, and warns of options that make little sense with this data.
void describe_start(const Start& start, const Corpora& data);

// With the origin's weights, or else random ones and any pretrained vectors.
std::unique_ptr<Model> make_model(Backend& backend, Communicator& communicator, const Start& start);

}  // namespace onmt
