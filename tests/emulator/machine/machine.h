// The state that the CUDA runtime keeps for a process. Host threads take turns at it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <string>
#include "tests/emulator/hooks.h"
#include "tests/emulator/machine/device_memory.h"
#include "tests/emulator/machine/handles.h"
#include "tests/emulator/machine/stream.h"

namespace onmt::emulator {

struct Device {
  DeviceMemory memory;
  std::map<const void*, std::size_t> shared_limits;  // Of kernels that have set their own.
};

struct Machine {
  static inline thread_local int current = 0;
  static inline thread_local cudaError_t last_error = cudaSuccess;

  std::recursive_mutex mutex;  // Held throughout a call, and so while any kernel runs.
  std::vector<Device> devices;
  Heap pinned;
  Handles<cudaStream_t, Stream> streams;
  cudaError_t sticky_error = cudaSuccess;
  std::int64_t kernels_run = 0;
  // For each communicator that is in use, and each of its ranks in this process.
  std::map<std::string, std::map<int, std::int64_t>> sums_started;

  Device& device() { return devices[current]; }
  bool has_device(int index) const { return index >= 0 && index < std::ssize(devices); }

  // Null for a destroyed stream. The default stream is a defect.
  std::shared_ptr<Stream> stream(cudaStream_t handle) const;

  // Does the work now, unless the device has failed.
  void run(const Work& work);

  void drain_streams() const;
  // Allocating or freeing may wait for another GPU, whose all-reduce waits for this thread's.
  void refuse_during_lone_sums(const char* what) const;

  // For a call that is forbidden during capture: whether one binds this thread. It is now invalid.
  bool breaks_capture() const;

  // Why the runtime cannot start; and beyond that, why no device can be used.
  static cudaError_t driver_error();
  cudaError_t context_error() const;

  // Keeps an error for cudaGetLastError.
  static cudaError_t record(cudaError_t result);
};

Machine& machine();

// The frame of a runtime call that only asks the driver.
template <class Body>
cudaError_t with_driver(Body body) {
  const std::scoped_lock lock(machine().mutex);
  const cudaError_t error = Machine::driver_error();
  return Machine::record(error != cudaSuccess ? error : body());
}

// The frame of a runtime call that uses the current device.
template <class Body>
cudaError_t with_context(Body body) {
  const std::scoped_lock lock(machine().mutex);
  const cudaError_t error = machine().context_error();
  return Machine::record(error != cudaSuccess ? error : body());
}

// The frame of a runtime call on a stream.
template <class Body>
cudaError_t with_stream(cudaStream_t handle, Body body) {
  return with_context([&] {
    const std::shared_ptr<Stream> stream = machine().stream(handle);
    return stream ? body(*stream) : cudaErrorInvalidResourceHandle;
  });
}

}  // namespace onmt::emulator
