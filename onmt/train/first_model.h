// The model that a run starts from.
#pragma once

#include "onmt/parallel/communicator.h"
#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// Has the weights of `start.model_file`, or else random weights and any pretrained word vectors.
std::unique_ptr<Model> make_model(Backend& backend, Communicator& communicator, const Start& start);

}  // namespace onmt
