// Turns CUDA's status codes into exceptions that say what failed and what to do about it.
#include <stdexcept>
#include <string>

#include "cuda/queue.h"

namespace onmt::cuda {
namespace {

constexpr const char* kMemoryRemedy =
    "Lower -max_batch_size and -max_tokens (-accum_count makes up for it), or -batch_size in "
    "translation; or free the GPU of other jobs.";
constexpr const char* kGeneralRemedy =
    "Saved files are whole. onmt-doctor tests each kernel on this GPU.";

const char* remedy_for(cudaError_t status) {
  switch (status) {
    case cudaErrorMemoryAllocation:
      return kMemoryRemedy;
    case cudaErrorLaunchTimeout:
      return "The display's watchdog stopped a kernel. Use smaller batches, or a GPU that drives "
             "no screen.";
    case cudaErrorECCUncorrectable:
      return "The GPU's memory is faulty. Continue from the last checkpoint on another one.";
    default:
      return kGeneralRemedy;
  }
}

[[noreturn]] void fail(const char* doing, const char* cause, const char* remedy) {
  throw std::runtime_error(std::string("The GPU failed while ") + doing + ": " + cause + ". " +
                           remedy);
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // So that a later call is not blamed for it.
  fail(doing, cudaGetErrorString(status), remedy_for(status));
}

void check(cublasStatus_t status, const char* doing, cudaStream_t stream) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  // cuBLAS has its own copy of the runtime, so our last error says nothing.
  if (cudaStreamCaptureStatus capture{}; stream != nullptr) {
    check(cudaStreamIsCapturing(stream, &capture), doing);
    const cudaError_t state =
        capture == cudaStreamCaptureStatusNone ? cudaStreamQuery(stream) : cudaSuccess;
    if (state != cudaErrorNotReady) check(state, doing);
  }
  fail(doing, cublasGetStatusString(status),
       status == CUBLAS_STATUS_ALLOC_FAILED ? kMemoryRemedy : kGeneralRemedy);
}

}  // namespace onmt::cuda
