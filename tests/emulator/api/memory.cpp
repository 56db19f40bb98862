// Device and pinned allocations.
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"

using namespace onmt::emulator;

namespace {

template <class Allocate>
cudaError_t allocate_with(Allocate allocate, void** result, std::size_t size) {
  return with_context([&] {
    if (machine().breaks_capture()) return cudaErrorStreamCaptureUnsupported;
    *result = nullptr;
    if (size == 0) return cudaSuccess;
    *result = allocate();
    if (*result == nullptr) return cudaErrorMemoryAllocation;
    ++statistics.allocations;
    return cudaSuccess;
  });
}

// Freeing waits for queued work, which may still use the memory.
template <class Free>
cudaError_t free_with(Free free, const void* start) {
  return with_context([&] {
    if (start == nullptr) return cudaSuccess;
    if (machine().breaks_capture()) return cudaErrorStreamCaptureUnsupported;
    machine().drain_streams();
    return free() ? machine().sticky_error : cudaErrorInvalidValue;
  });
}

}  // namespace

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return with_context([&] {
    *free = machine().device().memory.free_bytes();
    *total = settings().memory_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return allocate_with([&] { return machine().device().memory.allocate(size); }, devPtr, size);
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  return allocate_with([&] { return machine().pinned.allocate(size).data().data(); }, pHost, size);
}

cudaError_t cudaFree(void* devPtr) {
  const auto free_on_any_device = [&] {
    for (Device& device : machine().devices)
      if (device.memory.heap().holds(devPtr, 1)) return device.memory.free(devPtr);
    return false;
  };
  return free_with(free_on_any_device, devPtr);
}

cudaError_t cudaFreeHost(void* ptr) {
  return free_with([&] { return machine().pinned.free(ptr); }, ptr);
}
