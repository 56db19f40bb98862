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

void Stream::wait_for(std::shared_ptr<Stream> other, std::int64_t place) {
  queue_.push_back({[device = device_, other = std::move(other), place] {
    const DeviceMemory::Access closed(machine().devices[device].memory, false);
    other->run_until(place);
  }});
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

bool Stream::is_captured_by_this_thread() const {
  return capture_ && capture_->thread == std::this_thread::get_id();
}

bool Stream::capture_binds_this_thread() const {
  return is_captured_by_this_thread() ||
         (capture_ && capture_->mode == cudaStreamCaptureModeGlobal);
}

void Stream::begin_capture(cudaStreamCaptureMode mode) {
  capture_ = Capture{.thread = std::this_thread::get_id(), .mode = mode};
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
