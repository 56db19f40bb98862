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
  queue_.push_back({.run = [] {},
                    .is_ready =
                        [device = device_, other = std::move(other), place] {
                          const DeviceMemory::Access closed(machine().devices[device].memory,
                                                            false);
                          return other->try_run_until(place);
                        }});
}

bool Stream::try_run_until(std::int64_t end) {
  if (finished_ >= end) return true;
  DeviceMemory& memory = machine().devices[device_].memory;
  const DeviceMemory::Access access(memory);
  for (; finished_ < end && (!queue_.front().is_ready || queue_.front().is_ready()); ++finished_) {
    machine().run(queue_.front());
    queue_.pop_front();
  }
  memory.check_canaries();
  return finished_ >= end;
}

void Stream::run_until(std::int64_t end) {
  while (!try_run_until(end)) {
    machine().mutex.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    machine().mutex.lock();
  }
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
