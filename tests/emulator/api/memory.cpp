// Device and pinned allocations.
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"

using namespace onmt::emulator;

namespace {

template <class Allocate>
cudaError_t allocate_with(Allocate allocate, void** result, std::size_t size) {
  return with_context([&] {
    if (machine().breaks_capture()) return cudaErrorStreamCaptureUnsupported;
    machine().refuse_during_lone_sums("an allocation");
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
    machine().refuse_during_lone_sums("a free");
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
  const auto free = [&] {
    for (const Device& device : machine().devices)
      if (&device != &machine().device() && device.memory.heap().holds(devPtr, 1))
        defect("memory is freed while another device is current, which may open a context there");
    return machine().device().memory.heap().holds(devPtr, 1) &&
           machine().device().memory.free(devPtr);
  };
  return free_with(free, devPtr);
}

cudaError_t cudaFreeHost(void* ptr) {
  return free_with([&] { return machine().pinned.free(ptr); }, ptr);
}
