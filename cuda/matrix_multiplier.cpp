#include "cuda/matrix_multiplier.h"

#include <cublasLt.h>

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

constexpr const char* kMultiplying = "multiplying matrices";

Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy> layout_of(const Operand& operand) {
  cublasLtMatrixLayout_t layout = nullptr;
  check(
      cublasLtMatrixLayoutCreate(&layout, operand.type, operand.cols, operand.rows, operand.stride),
      kMultiplying);
  return Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>(layout);
}

// The largest power of two, up to 256, that divides the address of each row. Unless it is told,
// cuBLASLt takes it to be 256.
std::uint32_t alignment_of(const Operand& operand) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(operand.data) |
                              std::uintptr_t(operand.stride * operand.element_bytes()) | 256U;
  return std::uint32_t(bits & -bits);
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

cublasComputeType_t MatrixMultiplier::compute_type(const Multiplication& m) const {
  const bool allows_tf32 = precision_ == Precision::tf32 || precision_ == Precision::bf16;
  return allows_tf32 && m.a.type == CUDA_R_32F ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

// cuBLAS is column-major, so it sees every matrix transposed, and computes out' = b' * a'.
void MatrixMultiplier::multiply(const Multiplication& m) const {
  const float alpha = 1;
  const float beta = m.accumulate ? 1 : 0;
  cudaStream_t stream = queue_.stream();
  check(cublasGemmEx(cublas_.get(), operation_for(m.b), operation_for(m.a), narrowed(m.out.cols),
                     narrowed(m.out.rows), narrowed(m.a.width()), &alpha, m.b.data, m.b.type,
                     narrowed(m.b.stride), m.a.data, m.a.type, narrowed(m.a.stride), &beta,
                     m.out.data, m.out.type, narrowed(m.out.stride), compute_type(m),
                     CUBLAS_GEMM_DEFAULT),
        kMultiplying, stream);
}

// cuBLASLt keeps a cache of the algorithms that it has chosen, so this class needs none.
bool MatrixMultiplier::multiply_with_epilogue(const Multiplication& m) const {
  cudaStream_t stream = queue_.stream();
  cublasLtMatmulDesc_t job = nullptr;
  check(cublasLtMatmulDescCreate(&job, compute_type(m), CUDA_R_32F), kMultiplying);
  const Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> owned_job(job);
  const auto set = [&](cublasLtMatmulDescAttributes_t name, auto value) {
    check(cublasLtMatmulDescSetAttribute(job, name, static_cast<const void*>(&value), sizeof value),
          kMultiplying);
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, operation_for(m.b));
  set(CUBLASLT_MATMUL_DESC_TRANSB, operation_for(m.a));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, m.bias.data == nullptr ? CUBLASLT_EPILOGUE_RELU
                                     : m.applies_relu       ? CUBLASLT_EPILOGUE_RELU_BIAS
                                                            : CUBLASLT_EPILOGUE_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, m.bias.data);

  cublasLtMatmulPreference_t wishes = nullptr;
  check(cublasLtMatmulPreferenceCreate(&wishes), kMultiplying);
  const Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> owned_wishes(wishes);
  const auto wish = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
    check(cublasLtMatmulPreferenceSetAttribute(wishes, name, &value, sizeof value), kMultiplying);
  };
  wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{kWorkspaceBytes});
  wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
       std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(m.b));
  wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(m.a));
  wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(m.out));
  wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(m.out));

  // A handle of cuBLAS may serve as one of cuBLASLt.
  auto* handle = reinterpret_cast<cublasLtHandle_t>(cublas_.get());
  const auto a = layout_of(m.a), b = layout_of(m.b), out = layout_of(m.out);
  cublasLtMatmulHeuristicResult_t choice{};
  int choices = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle, job, b.get(), a.get(), out.get(), out.get(), wishes, 1, &choice, &choices);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, kMultiplying, stream);
  if (choices == 0) return false;
  const float alpha = 1;
  const float beta = m.accumulate ? 1 : 0;
  check(cublasLtMatmul(handle, job, &alpha, m.b.data, b.get(), m.a.data, a.get(), &beta, m.out.data,
                       out.get(), m.out.data, out.get(), &choice.algo, workspace_.get(),
                       kWorkspaceBytes, stream),
        kMultiplying, stream);
  return true;
}

}  // namespace onmt::cuda
