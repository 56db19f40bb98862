// cuBLAS handles, and the argument checks of cublasGemmEx.
#include <algorithm>
#include <optional>

#include "tests/emulator/api/blas.h"
#include "tests/emulator/machine/architecture.h"
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/gemm.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"

using namespace onmt::emulator;

namespace {

struct Blas {
  int device;
  cudaStream_t stream = nullptr;
  bool tf32_by_default = false;
};

auto& handles = *new Handles<cublasHandle_t, Blas>;

template <class Body>
cublasStatus_t with_handle(cublasHandle_t handle, Body body) {
  const std::scoped_lock lock(machine().mutex);
  const auto blas = handles.find(handle);
  return blas ? body(*blas) : CUBLAS_STATUS_NOT_INITIALIZED;
}

bool has_valid_shape(const Gemm::Operand& operand) {
  return operand.rows >= 0 && operand.columns >= 0 &&
         operand.leading >= std::max<onmt::Index>(1, operand.stored_rows());
}

void require_on_device(char name, const Gemm::Operand& operand, std::size_t element_bytes) {
  if (operand.rows == 0 || operand.columns == 0) return;
  const auto elements = (operand.stored_columns() - 1) * operand.leading + operand.stored_rows();
  if (!machine().device().memory.heap().holds(operand.data, elements * element_bytes))
    defect("matrix ", name, " of a GEMM does not lie in one allocation of its device");
}

constexpr std::int64_t kGemmsBeforeFault = 20;

// cuBLAS is fastest where contiguous extents, strides and pointers are multiples of 16 bytes.
void count(const Gemm& gemm) {
  const onmt::Index bytes = gemm.operand_bytes();
  const auto is_aligned = [](const Gemm::Operand& operand, onmt::Index size) {
    return reinterpret_cast<std::uintptr_t>(operand.data) % 16 == 0 &&
           operand.leading * size % 16 == 0 && operand.stored_rows() * size % 16 == 0;
  };
  const std::int64_t operations = 2 * gemm.a.rows * gemm.a.columns * gemm.b.columns;
  statistics.gemm_operations += operations;
  if (gemm.element == Element::fp32) return;
  statistics.tensor_core_operations += operations;
  if (is_aligned(gemm.a, bytes) && is_aligned(gemm.b, bytes) &&
      is_aligned(gemm.result(), gemm.result_bytes()))
    statistics.aligned_tensor_core_operations += operations;
}

cublasStatus_t submit(const Blas& blas, const Gemm& gemm) {
  const Gemm::Operand c = gemm.result();
  if (!has_valid_shape(gemm.a) || !has_valid_shape(gemm.b) || !has_valid_shape(c))
    return CUBLAS_STATUS_INVALID_VALUE;
  if (c.rows == 0 || c.columns == 0) return CUBLAS_STATUS_SUCCESS;

  const cudaError_t callers_error = Machine::last_error;
  const cudaError_t result = with_stream(blas.stream, [&](Stream& stream) {
    if (blas.device != Machine::current || stream.device() != blas.device)
      defect("a GEMM's handle and stream must belong to the current device");
    require_on_device('A', gemm.a, gemm.operand_bytes());
    require_on_device('B', gemm.b, gemm.operand_bytes());
    require_on_device('C', c, gemm.result_bytes());
    if (gemm.bias != nullptr)
      require_on_device('b', {gemm.bias, c.rows, 1, c.rows, false}, gemm.result_bytes());
    if (settings().fault == Fault::illegal_address_in_gemm && statistics.gemms >= kGemmsBeforeFault)
      return machine().sticky_error = cudaErrorIllegalAddress;
    count(gemm);
    return stream.submit({[gemm] { multiply(gemm); }}, statistics.gemms);
  });
  Machine::last_error = callers_error;
  return result == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace

std::optional<Element> onmt::emulator::element_for(cudaDataType operands, cudaDataType result,
                                                   cublasComputeType_t compute) {
  const bool modern = architecture().has_bf16_and_tf32();
  const bool asks_for_tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  if (compute != CUBLAS_COMPUTE_32F && !asks_for_tf32) return std::nullopt;
  if (result != CUDA_R_32F && (result != CUDA_R_16BF || operands != result)) return std::nullopt;
  if (operands == CUDA_R_32F)
    return modern && asks_for_tf32 && settings().fault != Fault::exact_tf32 ? Element::tf32
                                                                            : Element::fp32;
  if (operands == CUDA_R_16F && !asks_for_tf32) return Element::fp16;
  if (operands == CUDA_R_16BF && !asks_for_tf32 && modern) return Element::bf16;
  return std::nullopt;
}

cublasStatus_t onmt::emulator::submit_gemm(cublasHandle_t handle, const Gemm& gemm,
                                           std::optional<cudaStream_t> stream) {
  return with_handle(handle, [&](const Blas& blas) {
    return submit({blas.device, stream.value_or(blas.stream)}, gemm);
  });
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const std::scoped_lock lock(machine().mutex);
  if (machine().context_error() != cudaSuccess || machine().breaks_capture())
    return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = handles.add({.device = Machine::current});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const std::scoped_lock lock(machine().mutex);
  return handles.remove(handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  return with_handle(handle, [&](Blas& blas) {
    blas.stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace,
                                  size_t workspaceSizeInBytes) {
  return with_handle(handle, [&](const Blas& blas) {
    const Heap& heap = machine().devices[blas.device].memory.heap();
    if (workspaceSizeInBytes != 0 && !heap.holds(workspace, workspaceSizeInBytes))
      defect("a cuBLAS workspace does not lie in one allocation of its device");
    const bool aligned = reinterpret_cast<std::uintptr_t>(workspace) % kAllocationAlignment == 0;
    return aligned ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return with_handle(handle, [&](Blas& blas) {
    blas.tf32_by_default =
        (mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == CUBLAS_TF32_TENSOR_OP_MATH;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void* alpha,
                            const void* A, cudaDataType Atype, int lda, const void* B,
                            cudaDataType Btype, int ldb, const void* beta, void* C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t /*algo*/) {
  return with_handle(handle, [&](const Blas& blas) {
    const auto element = element_for(
        Atype, Ctype,
        blas.tf32_by_default && Atype == CUDA_R_32F ? CUBLAS_COMPUTE_32F_FAST_TF32 : computeType);
    if (!element || Btype != Atype) return CUBLAS_STATUS_NOT_SUPPORTED;
    return submit(blas, {.a = {A, m, k, lda, transa != CUBLAS_OP_N},
                         .b = {B, k, n, ldb, transb != CUBLAS_OP_N},
                         .element = *element,
                         .alpha = *static_cast<const float*>(alpha),
                         .beta = *static_cast<const float*>(beta),
                         .c = C,
                         .c_leading = ldc,
                         .has_bf16_result = Ctype == CUDA_R_16BF});
  });
}

const char* cublasGetStatusString(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return "the library was not initialized";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "an unsupported value or parameter was passed to the function";
    case CUBLAS_STATUS_EXECUTION_FAILED:
      return "the function failed to launch on the GPU";
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return "the requested functionality is not supported";
    default:
      return "unrecognized status";
  }
}
