// What cuBLAS and cuBLASLt share: handles, types, and the checks of a product.
#pragma once

#include <optional>

#include "tests/emulator/machine/gemm.h"

#pragma GCC visibility push(default)
#include <cublasLt.h>
#include <cublas_v2.h>
#pragma GCC visibility pop

namespace onmt::emulator {

// Nothing for a combination that cuBLAS does not document.
std::optional<Element> element_for(cudaDataType operands, cudaDataType result,
                                   cublasComputeType_t compute);

// Queues the product on that stream, or else on the handle's.
cublasStatus_t submit_gemm(cublasHandle_t handle, const Gemm& gemm,
                           std::optional<cudaStream_t> stream = {});

}  // namespace onmt::emulator
