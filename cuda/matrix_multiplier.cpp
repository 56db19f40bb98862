#include "cuda/matrix_multiplier.h"

#include <climits>
#include <stdexcept>

namespace onmt::cuda {
namespace {

// What cuBLAS recommends for Hopper. With a workspace of ours it allocates nothing in a capture.
constexpr Index kWorkspaceBytes = 32 << 20;

// Only each extent is 32-bit in cuBLAS, not their product.
int narrowed(Index extent) {
  if (extent > INT_MAX)
    throw std::runtime_error("A matrix has over 2^31 rows. Use smaller batches.");
  return int(extent);
}

cublasOperation_t operation_for(const Operand& operand) {
  return operand.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

MatrixMultiplier::MatrixMultiplier(const Queue& queue, Precision precision)
    : queue_(queue), precision_(precision), workspace_(queue.allocate(kWorkspaceBytes)) {
  constexpr const char* kDoing = "starting cuBLAS";
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), kDoing);
  cublas_.reset(handle);
  check(cublasSetStream(handle, queue.stream()), kDoing);  // First: it resets the workspace.
  check(cublasSetWorkspace(handle, workspace_.get(), kWorkspaceBytes), kDoing);
  check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), kDoing);
}

// cuBLAS is column-major, so it sees every matrix transposed, and computes out' = b' * a'.
void MatrixMultiplier::multiply(const Operand& a, const Operand& b, Floats out,
                                bool accumulate) const {
  const cudaDataType type = precision_ == Precision::bf16   ? CUDA_R_16BF
                            : precision_ == Precision::fp16 ? CUDA_R_16F
                                                            : CUDA_R_32F;
  const float alpha = 1;
  const float beta = accumulate ? 1 : 0;
  queue_.select();
  check(
      cublasGemmEx(
          cublas_.get(), operation_for(b), operation_for(a), narrowed(out.cols), narrowed(out.rows),
          narrowed(a.is_transposed ? a.rows : a.cols), &alpha, b.data, type, narrowed(b.stride),
          a.data, type, narrowed(a.stride), &beta, out.data, CUDA_R_32F, narrowed(out.stride),
          precision_ == Precision::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
          CUBLAS_GEMM_DEFAULT),
      "multiplying matrices");
}

}  // namespace onmt::cuda
