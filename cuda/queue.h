#pragma once

#include <vector>

#include "cuda/handles.h"
#include "onmt/base/index.h"

namespace onmt::cuda {

// One device's stream, what the device can take, and scratch memory for the work on it.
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
