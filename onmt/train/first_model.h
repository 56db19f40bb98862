// The model that a run starts from.
#pragma once

#include "onmt/parallel/communicator.h"
#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// With the origin's weights, or else random ones and any pretrained vectors.
std::unique_ptr<Model> make_model(Backend& backend, Communicator& communicator, const Start& start);

}  // namespace onmt
