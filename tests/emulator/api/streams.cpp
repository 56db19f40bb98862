// Streams and events.
#include <chrono>
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/statistics.h"

using namespace onmt::emulator;

namespace {

// A place in a stream. Until it is recorded, there is nothing to wait for.
struct Event {
  int device;
  std::shared_ptr<Stream> stream;
  std::int64_t place = 0;
  bool captured = false;
  // Null unless the event has timing. It is set when the stream gets to the event.
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

auto& events = *new Handles<cudaEvent_t, Event>;

}  // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  return with_context([&] {
    *pStream = machine().streams.add(Stream(Machine::current));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    queue.drain();
    machine().streams.remove(stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    if (machine().breaks_capture()) return cudaErrorStreamCaptureUnsupported;
    if (queue.is_capturing()) return queue.invalidate_capture();  // By another thread.
    ++statistics.synchronizations;
    queue.drain();
    return machine().sticky_error;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return with_context([&] {
    const bool has_timing = (flags & cudaEventDisableTiming) == 0;
    *event = events.add(
        {.device = Machine::current,
         .time = has_timing ? std::make_shared<std::chrono::steady_clock::time_point>() : nullptr});
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return with_context(
      [&] { return events.remove(event) ? cudaSuccess : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    const auto found = events.find(event);
    if (!found || found->device != queue.device()) return cudaErrorInvalidResourceHandle;
    if (std::int64_t uncounted = 0; found->time)
      queue.submit({[time = found->time] { *time = std::chrono::steady_clock::now(); }}, uncounted);
    *found = {found->device, machine().stream(stream), queue.end(), queue.is_capturing(),
              found->time};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  if (flags != 0) defect("flags of a stream's wait for an event are not emulated");
  return with_stream(stream, [&](Stream& queue) {
    const auto found = events.find(event);
    if (!found) return cudaErrorInvalidResourceHandle;
    if (queue.is_capturing() || found->captured)
      defect("a stream's wait for an event is not emulated in a capture");
    if (found->stream) queue.wait_for(found->stream, found->place);
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return with_context([&] {
    const auto found = events.find(event);
    if (!found) return cudaErrorInvalidResourceHandle;
    const bool broke_capture = machine().breaks_capture();
    if (found->captured) return cudaErrorCapturedEvent;
    if (broke_capture) return cudaErrorStreamCaptureUnsupported;
    ++statistics.synchronizations;
    if (found->stream) found->stream->run_until(found->place);
    return machine().sticky_error;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return with_stream(stream, [&](const Stream& queue) {
    *pCaptureStatus =
        queue.is_capturing() ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
  });
}

// A host that polls is waiting, so the work runs.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    if (queue.is_capturing()) return queue.invalidate_capture();
    return queue.try_run_until(queue.end()) ? machine().sticky_error : cudaErrorNotReady;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return with_context([&] {
    const auto found = events.find(event);
    if (!found) return cudaErrorInvalidResourceHandle;
    if (found->captured) return cudaErrorCapturedEvent;
    return !found->stream || found->stream->try_run_until(found->place) ? machine().sticky_error
                                                                        : cudaErrorNotReady;
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return with_context([&] {
    const auto first = events.find(start), last = events.find(end);
    for (const auto& event : {first, last}) {
      if (!event || !event->time || !event->stream) return cudaErrorInvalidResourceHandle;
      if (!event->stream->has_run(event->place)) return cudaErrorNotReady;
    }
    *ms = std::chrono::duration<float, std::milli>(*last->time - *first->time).count();
    return cudaSuccess;
  });
}
