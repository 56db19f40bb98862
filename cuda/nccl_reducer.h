#pragma once

#include <memory>
#include <string>

#include "cuda/queue.h"
#include "onmt/tensor/reducer.h"

namespace onmt::cuda {

// NCCL is loaded on the first call, so a single GPU needs none installed.
std::string new_nccl_id();

// Returns once all `size` workers have called it with that id.
std::unique_ptr<Reducer> make_nccl_reducer(const Queue& queue, const std::string& id, int rank,
                                           int size);

}  // namespace onmt::cuda
