// cublasLtMatmul with the epilogues for a bias and ReLU, and its descriptors.
#include <array>
#include <cstring>

#include "tests/emulator/api/blas.h"
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"

using namespace onmt::emulator;

namespace {

struct LtJob {
  cublasComputeType_t compute;
  cublasOperation_t transa = CUBLAS_OP_N;
  cublasOperation_t transb = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
};

struct LtLayout {
  cudaDataType type;
  onmt::Index rows, cols, leading;

  Gemm::Operand operand(const void* data, cublasOperation_t operation) const {
    const bool is_transposed = operation != CUBLAS_OP_N;
    return {data, is_transposed ? cols : rows, is_transposed ? rows : cols, leading, is_transposed};
  }
};

// The emulator's algorithm is its preference: it relies on all the alignment that was promised.
struct LtPreference {
  std::uint64_t workspace_bytes = 0;
  std::uint32_t reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::array<std::uint32_t, 4> alignments = {256, 256, 256, 256};  // Of A, B, C and D.
};
static_assert(sizeof(LtPreference) <= sizeof(cublasLtMatmulAlgo_t));

auto& lt_jobs = *new Handles<cublasLtMatmulDesc_t, LtJob>;
auto& lt_layouts = *new Handles<cublasLtMatrixLayout_t, LtLayout>;
auto& lt_preferences = *new Handles<cublasLtMatmulPreference_t, LtPreference>;

template <class Handle, class Object>
cublasStatus_t create(Handles<Handle, Object>& table, Handle* handle, const Object& object) {
  const std::scoped_lock lock(machine().mutex);
  *handle = table.add(object);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Handle, class Object>
cublasStatus_t destroy(Handles<Handle, Object>& table, Handle handle) {
  const std::scoped_lock lock(machine().mutex);
  return table.remove(handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

template <class Handle, class Object>
Object& live(const Handles<Handle, Object>& table, Handle handle) {
  const std::scoped_lock lock(machine().mutex);
  if (!table.find(handle)) defect("a descriptor of cuBLASLt is used outside its life");
  return *table.find(handle);
}

template <class Field>
cublasStatus_t assign(Field& field, const void* value, std::size_t bytes) {
  if (bytes != sizeof(Field)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(static_cast<void*>(&field), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute,
                                        cudaDataType_t scale_type) {
  return scale_type == CUDA_R_32F ? create(lt_jobs, handle, LtJob{compute})
                                  : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t leading) {
  return create(lt_layouts, handle, LtLayout{type, onmt::Index(rows), onmt::Index(cols), leading});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* handle) {
  return create(lt_preferences, handle, LtPreference{});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) {
  return destroy(lt_jobs, handle);
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) {
  return destroy(lt_layouts, handle);
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t handle) {
  return destroy(lt_preferences, handle);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t name,
                                              const void* value, size_t bytes) {
  LtJob& job = live(lt_jobs, handle);
  if (name == CUBLASLT_MATMUL_DESC_TRANSA) return assign(job.transa, value, bytes);
  if (name == CUBLASLT_MATMUL_DESC_TRANSB) return assign(job.transb, value, bytes);
  if (name == CUBLASLT_MATMUL_DESC_EPILOGUE) return assign(job.epilogue, value, bytes);
  if (name == CUBLASLT_MATMUL_DESC_BIAS_POINTER) return assign(job.bias, value, bytes);
  defect("cuBLASLt's attribute ", int(name), " is not emulated");
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t handle,
                                                    cublasLtMatmulPreferenceAttributes_t name,
                                                    const void* value, size_t bytes) {
  LtPreference& preference = live(lt_preferences, handle);
  if (name == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
    return assign(preference.workspace_bytes, value, bytes);
  if (name == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK)
    return assign(preference.reduction_schemes, value, bytes);
  if (name >= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES &&
      name <= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)
    return assign(preference.alignments.at(name - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES),
                  value, bytes);
  defect("cuBLASLt's preference ", int(name), " is not emulated");
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t job,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t /*c*/,
                                              cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* found) {
  *found = 0;
  if (wanted <= 0) return CUBLAS_STATUS_INVALID_VALUE;
  const cudaDataType type = live(lt_layouts, a).type;
  if (settings().fault == Fault::no_epilogues || type != live(lt_layouts, b).type ||
      !element_for(type, live(lt_layouts, d).type, live(lt_jobs, job).compute))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  results[0] = {};
  std::memcpy(&results[0].algo, &live(lt_preferences, preference), sizeof(LtPreference));
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t job_handle,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  const LtJob job = live(lt_jobs, job_handle);
  const LtLayout result = live(lt_layouts, d_layout);
  if (c != d || c_layout != d_layout || algorithm == nullptr ||
      (job.epilogue & ~CUBLASLT_EPILOGUE_RELU_BIAS) > CUBLASLT_EPILOGUE_DEFAULT)
    defect("only cublasLtMatmul in place, with an algorithm, and with a bias or ReLU is emulated");
  LtPreference promised;
  std::memcpy(static_cast<void*>(&promised), algorithm, sizeof promised);
  const auto is_multiple = [](const void* address, std::uintptr_t of) {
    return reinterpret_cast<std::uintptr_t>(address) % of == 0;
  };
  if (!is_multiple(workspace, 256) || workspace_bytes < promised.workspace_bytes)
    return CUBLAS_STATUS_INVALID_VALUE;
  const auto element = element_for(live(lt_layouts, a_layout).type, result.type, job.compute);
  if (!element || !is_multiple(a, promised.alignments[0]) ||
      !is_multiple(b, promised.alignments[1]) || !is_multiple(c, promised.alignments[2]) ||
      !is_multiple(d, promised.alignments[3]))
    return CUBLAS_STATUS_NOT_SUPPORTED;

  const bool has_bias = (job.epilogue & CUBLASLT_EPILOGUE_BIAS) != 0;
  const Gemm gemm{.a = live(lt_layouts, a_layout).operand(a, job.transa),
                  .b = live(lt_layouts, b_layout).operand(b, job.transb),
                  .element = *element,
                  .alpha = *static_cast<const float*>(alpha),
                  .beta = *static_cast<const float*>(beta),
                  .c = d,
                  .c_leading = result.leading,
                  .has_bf16_result = result.type == CUDA_R_16BF,
                  .bias = has_bias ? job.bias : nullptr,
                  .applies_relu = (job.epilogue & CUBLASLT_EPILOGUE_RELU) != 0};
  if (gemm.a.rows != result.rows || gemm.b.columns != result.cols ||
      gemm.a.columns != gemm.b.rows || (has_bias && job.bias == nullptr))
    return CUBLAS_STATUS_INVALID_VALUE;
  return submit_gemm(reinterpret_cast<cublasHandle_t>(handle), gemm, stream);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
