// Copies and fills. Only pinned memory is copied late; the runtime is done with pageable memory
// when the call returns.
#include <algorithm>
#include <cstring>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/statistics.h"

using namespace onmt::emulator;

namespace {

enum class HostMemory { pinned, pageable, invalid };

bool is_on_device(const Stream& stream, const void* start, std::size_t size) {
  return machine().devices[stream.device()].memory.heap().holds(start, size);
}

HostMemory classify(const void* start, std::size_t size) {
  if (machine().pinned.holds(start, size)) return HostMemory::pinned;
  const auto owns = [&](const Heap& heap) {
    return heap.near(start) != nullptr || heap.freed_recently(start);
  };
  const bool on_device = std::ranges::any_of(
      machine().devices, [&](const Device& device) { return owns(device.memory.heap()); });
  return start == nullptr || on_device || owns(machine().pinned) ? HostMemory::invalid
                                                                 : HostMemory::pageable;
}

Work copying(void* to, const void* from, std::size_t size) {
  return {[=] { std::memcpy(to, from, size); }};
}

cudaError_t upload(void* to, const void* from, std::size_t size, Stream& stream) {
  const HostMemory host = classify(from, size);
  if (host == HostMemory::invalid || !is_on_device(stream, to, size)) return cudaErrorInvalidValue;
  if (host == HostMemory::pinned) return stream.submit(copying(to, from, size), statistics.uploads);
  if (stream.is_capturing()) return stream.invalidate_capture();

  ++statistics.pageable_uploads;
  const auto* bytes = static_cast<const std::byte*>(from);
  return stream.submit({[to, staged = std::vector(bytes, bytes + size)] {
                         std::memcpy(to, staged.data(), staged.size());
                       }},
                       statistics.uploads);
}

cudaError_t download(void* to, const void* from, std::size_t size, Stream& stream) {
  const HostMemory host = classify(to, size);
  if (host == HostMemory::invalid || !is_on_device(stream, from, size))
    return cudaErrorInvalidValue;
  if (host == HostMemory::pageable && stream.is_capturing()) return stream.invalidate_capture();

  const cudaError_t result = stream.submit(copying(to, from, size), statistics.downloads);
  if (host == HostMemory::pinned) return result;
  stream.drain();
  return machine().sticky_error;
}

}  // namespace

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    if (count == 0) return cudaSuccess;
    if (kind == cudaMemcpyHostToDevice) return upload(dst, src, count, queue);
    if (kind == cudaMemcpyDeviceToHost) return download(dst, src, count, queue);
    defect("only copies between the host and a device are emulated");
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    if (count == 0) return cudaSuccess;
    if (!is_on_device(queue, devPtr, count)) return cudaErrorInvalidValue;
    statistics.memset_bytes += std::int64_t(count);
    return queue.submit({[=] { std::memset(devPtr, value, count); }}, statistics.memsets);
  });
}
