#include "cuda/queue.h"

#include <algorithm>
#include <string>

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
}

OwnedStream Queue::make_stream() const {
  select();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return OwnedStream(stream);
}

OwnedEvent Queue::make_event() const {
  select();
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return OwnedEvent(event);
}

void Queue::select() const {
  int current = -1;
  if (cudaGetDevice(&current) != cudaSuccess || current != device_)
    check(cudaSetDevice(device_), "being selected");
}

cudaStream_t Queue::stream() const {
  select();
  return stream_.get();
}

void Queue::synchronize() const { check(cudaStreamSynchronize(stream()), "running queued work"); }

DeviceMemory Queue::allocate(Index bytes) const {
  select();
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
