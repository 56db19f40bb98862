// The CUDA runtime, with checked calls and owned resources.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <memory>
#include <type_traits>
#include <vector>

#include "onmt/base/index.h"

namespace onmt::cuda {

// Throws unless the status is success. `doing` completes "The GPU failed while ...".
void check(cudaError_t status, const char* doing);
void check(cublasStatus_t status, const char* doing);

// A failure to destroy is ignored: it only repeats an error that has
// been thrown already.
template <auto Destroy>
struct Destroyer {
  template <class T>
  void operator()(T* resource) const {
    Destroy(resource);
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;
using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using OwnedGraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
using OwnedCublas = Owned<cublasHandle_t, cublasDestroy>;
using DeviceMemory = Owned<void*, cudaFree>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

// One device's stream, the device's limits, and scratch memory for the work on it.
class Queue {
 public:
  struct Limits {
    int multiprocessors = 0;
    int shared_bytes = 0;  // For one block, if its kernel opts in.
    bool has_cooperative_launch = false;
  };

  explicit Queue(int device);

  // Makes the device current, so that one thread can drive several queues. stream() does too.
  void select() const;
  cudaStream_t stream() const;
  const Limits& limits() const { return limits_; }
  void synchronize() const;

  OwnedStream make_stream() const;
  OwnedEvent make_event() const;
  DeviceMemory allocate(Index bytes) const;

  // Valid for the work queued until the next call. Outgrown memory is kept: graphs point into it.
  void* scratch(Index bytes);

 private:
  int device_;
  Limits limits_;
  OwnedStream stream_;
  std::vector<DeviceMemory> scratch_;
  Index scratch_bytes_ = 0;
};

}  // namespace onmt::cuda
