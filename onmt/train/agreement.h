#pragma once

#include "onmt/parallel/communicator.h"
#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// Refuses, on all workers, to start ones that differ in data, options or checkpoint.
void check_agreement(Communicator& communicator, const Start& start, const Corpora& data,
                     const Backend& backend);

// For embeddings that each worker has read from a file.
void check_same_embeddings(Communicator& communicator, const Model& model);

}  // namespace onmt
