// The CUDA runtime, with checked calls and owned resources.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <memory>
#include <type_traits>
#include <vector>

#include <functional>
#include <string>
#include "onmt/base/index.h"

namespace onmt::cuda {

// Throws unless the status is success. `doing` completes "The GPU failed while ...".
void check(cudaError_t status, const char* doing);
// cuBLAS also fails for a fault of an earlier kernel, which `stream` then tells of.
void check(cublasStatus_t status, const char* doing, cudaStream_t stream = nullptr);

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

// Work that depends on other GPUs, and so may never end.
class SharedWork {
 public:
  virtual ~SharedWork() = default;

  // If the work cannot end, this ends it by force and throws the cause.
  virtual void check_health() = 0;
  virtual void abort(const std::string& cause) noexcept = 0;
  virtual cudaStream_t stream() const = 0;
};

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
  // With shared work, these and all other calls that may wait poll its health meanwhile.
  void synchronize() const;
  void wait_for(cudaEvent_t event) const;
  void set_shared_work(SharedWork* work) { shared_work_ = work; }
  bool has_shared_work() const { return shared_work_ != nullptr; }

  OwnedStream make_stream() const;
  OwnedEvent make_event(unsigned flags = cudaEventDisableTiming) const;
  DeviceMemory allocate(Index bytes) const;
  void release(void* memory) const noexcept;

  // From pinned memory. The copy starts when the stream is next used, so that the copy of the bytes
  // that follow on both sides can join it.
  void copy_to_device(char* to, const char* from, Index bytes) const;

  // Room for the first stage of one sum.
  static constexpr Index kPartialSums = 1 << 15;
  float* partial_sums() const { return static_cast<float*>(partial_sums_.get()); }

  // Valid for the work queued until the next call. Outgrown memory is kept: graphs point into it.
  void* scratch(Index bytes);

 private:
  void poll_until(const std::function<cudaError_t()>& query) const;
  void finish_shared_work() const;

  struct Copy {
    char* to = nullptr;
    const char* from = nullptr;
    Index bytes = 0;
  };

  int device_;
  mutable Copy waiting_copy_;
  SharedWork* shared_work_ = nullptr;
  Limits limits_;
  OwnedStream stream_;
  DeviceMemory partial_sums_;
  std::vector<DeviceMemory> scratch_;
  Index scratch_bytes_ = 0;
};

}  // namespace onmt::cuda
