#include "tests/emulator/machine/stream.h"

#include <utility>

#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/statistics.h"

namespace onmt::emulator {

cudaError_t Stream::submit(Work work, std::int64_t& counter) {
  if (capture_) {
    if (capture_->invalidated) return cudaErrorStreamCaptureInvalidated;
    capture_->graph.push_back(std::move(work));
    ++statistics.captured_nodes;
  } else {
    queue_.push_back(std::move(work));
    ++counter;
  }
  return cudaSuccess;
}

void Stream::run_until(std::int64_t end) {
  if (finished_ >= end) return;
  DeviceMemory& memory = machine().devices[device_].memory;
  const DeviceMemory::Access access(memory);
  for (; finished_ < end; ++finished_) {
    machine().run(queue_.front());
    queue_.pop_front();
  }
  memory.check_canaries();
}

cudaError_t Stream::invalidate_capture() {
  capture_->invalidated = true;
  return cudaErrorStreamCaptureUnsupported;
}

std::optional<Graph> Stream::end_capture() {
  Capture capture = *std::exchange(capture_, std::nullopt);
  if (capture.invalidated) return std::nullopt;
  return std::move(capture.graph);
}

}  // namespace onmt::emulator
