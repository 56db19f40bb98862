#include "cuda/queue.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace onmt::cuda {
namespace {

int attribute(cudaDeviceAttr name, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, device), "reading its limits");
  return value;
}

std::string in_mib(std::size_t bytes) {
  return std::to_string(ceil_div(Index(bytes), 1 << 20)) + " MiB";
}

}  // namespace

Queue::Queue(int device) : device_(device) {
  check(cudaSetDevice(device), "starting");
  limits_ = {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount, device),
             .shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
             .has_cooperative_launch = attribute(cudaDevAttrCooperativeLaunch, device) != 0};
  stream_ = make_stream();
  partial_sums_ = allocate(kPartialSums * Index(sizeof(float)));
}

OwnedStream Queue::make_stream() const {
  select();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return OwnedStream(stream);
}

OwnedEvent Queue::make_event(unsigned flags) const {
  select();
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return OwnedEvent(event);
}

void Queue::select() const {
  int current = -1;
  if (cudaGetDevice(&current) != cudaSuccess || current != device_)
    check(cudaSetDevice(device_), "being selected");
}

cudaStream_t Queue::stream() const {
  select();
  if (const Copy copy = std::exchange(waiting_copy_, {}); copy.bytes > 0)
    check(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyHostToDevice, stream_.get()),
          "receiving data");
  return stream_.get();
}

void Queue::copy_to_device(char* to, const char* from, Index bytes) const {
  Copy& waiting = waiting_copy_;
  if (waiting.to + waiting.bytes != to || waiting.from + waiting.bytes != from) {
    stream();
    waiting = {to, from};
  }
  waiting.bytes += bytes;
}

// A worker that is failing must not wait long for others, which may be failing too.
void Queue::poll_until(const std::function<cudaError_t()>& query) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point patience_ends = Clock::now() + std::chrono::seconds(3);
  cudaError_t status = cudaSuccess;
  while ((status = query()) == cudaErrorNotReady) {
    cudaGetLastError();
    if (std::uncaught_exceptions() > 0 && Clock::now() > patience_ends)
      shared_work_->abort("A worker has failed.");
    shared_work_->check_health();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  check(status, "running queued work");
  shared_work_->check_health();  // Work that was aborted ends too, without its results.
}

void Queue::synchronize() const {
  if (shared_work_ != nullptr) return poll_until([this] { return cudaStreamQuery(stream()); });
  check(cudaStreamSynchronize(stream()), "running queued work");
}

void Queue::wait_for(cudaEvent_t event) const {
  if (shared_work_ != nullptr) return poll_until([=] { return cudaEventQuery(event); });
  check(cudaEventSynchronize(event), "running queued work");
}

// Allocating and freeing may wait for the whole device, in a call that nothing can interrupt.
void Queue::finish_shared_work() const {
  if (shared_work_ != nullptr)
    poll_until([this] { return cudaStreamQuery(shared_work_->stream()); });
}

void Queue::release(void* memory) const noexcept {
  try {
    stream();
    finish_shared_work();
  } catch (const std::exception& error) {  // The next wait throws it again.
    if (shared_work_ != nullptr) shared_work_->abort(error.what());
  }
  cudaFree(memory);
}

DeviceMemory Queue::allocate(Index bytes) const {
  select();
  finish_shared_work();
  void* memory = nullptr;
  if (const cudaError_t status = cudaMalloc(&memory, bytes); status != cudaSuccess) {
    std::size_t free = 0;
    std::size_t total = 0;
    std::string doing = "allocating " + in_mib(bytes);
    if (cudaMemGetInfo(&free, &total) == cudaSuccess)
      doing += " with " + in_mib(free) + " of " + in_mib(total) + " free";
    check(status, doing.c_str());
  }
  return DeviceMemory(memory);
}

void* Queue::scratch(Index bytes) {
  if (scratch_.empty() || bytes > scratch_bytes_) {
    const Index grown = std::max({bytes, 2 * scratch_bytes_, Index{1} << 16});
    scratch_.push_back(allocate(grown));
    scratch_bytes_ = grown;
  }
  return scratch_.back().get();
}

}  // namespace onmt::cuda
