// Turns CUDA's status codes into exceptions that say what failed and what to do about it.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

namespace onmt::cuda {

// `doing` completes "The GPU failed while ...".
void check(cudaError_t status, const char* doing);
void check(cublasStatus_t status, const char* doing);

}  // namespace onmt::cuda
