// A stream and some memory for the emulator's own tests.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, cudaSuccess)

// The emulator reads its settings once, so a test of one needs a process of its own.
#define EXPECT_WITH_SETTING(name, value, ...)                                                      \
  EXPECT_EXIT(run_and_exit("ONMT_EMULATOR_" name, value, __VA_ARGS__), testing::ExitedWithCode(0), \
              "")

namespace onmt::emulator {

template <class Body>
void run_and_exit(const char* variable, const char* value, Body body) {
  setenv(variable, value, 1);
  GTEST_FLAG_SET(throw_on_failure, true);  // Or a death test's process would keep them to itself.
  body();
  std::exit(0);
}

// With ASan, its report comes first.
constexpr const char* kOverrun = "past the end of|use-after-poison";

using Floats = std::vector<float>;

struct Fill {
  float* data;
  float value;
};

inline __global__ void fill(Fill job) {
  job.data[blockIdx.x * blockDim.x + threadIdx.x] = job.value;
}

inline __global__ void add(Fill job) {
  job.data[blockIdx.x * blockDim.x + threadIdx.x] += job.value;
}

class Gpu {
 public:
  explicit Gpu(int device = 0) : device_(device) {
    EXPECT_OK(cudaSetDevice(device));
    EXPECT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() {
    cudaSetDevice(device_);
    cudaStreamDestroy(stream);
    for (void* memory : device_memory_) cudaFree(memory);
    for (void* memory : pinned_memory_) cudaFreeHost(memory);
    cudaGetLastError();
  }

  template <class T = float>
  T* allocate(std::size_t count) {
    EXPECT_OK(cudaMalloc(&device_memory_.emplace_back(), count * sizeof(T)));
    return static_cast<T*>(device_memory_.back());
  }

  float* pin(std::size_t count) {
    EXPECT_OK(cudaHostAlloc(&pinned_memory_.emplace_back(), count * sizeof(float), 0));
    return static_cast<float*>(pinned_memory_.back());
  }

  cudaError_t upload(float* to, const float* from, std::size_t count) const {
    return cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyHostToDevice, stream);
  }

  cudaError_t download(float* to, const float* from, std::size_t count) const {
    return cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDeviceToHost, stream);
  }

  template <class T = float>
  T* copy_of(const std::vector<T>& values) {
    T* memory = allocate<T>(values.size());
    EXPECT_OK(cudaMemcpyAsync(memory, values.data(), values.size() * sizeof(T),
                              cudaMemcpyHostToDevice, stream));
    return memory;
  }

  Floats read(const float* memory, std::size_t count) const {
    Floats values(count);
    EXPECT_OK(download(values.data(), memory, count));
    return values;
  }

  template <class Job>
  cudaError_t launch(void (*kernel)(Job), dim3 grid, dim3 block, Job job,
                     std::size_t shared_bytes = 0) const {
    void* arguments[] = {&job};
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
  }

  template <class Job>
  cudaError_t launch_together(void (*kernel)(Job), dim3 grid, dim3 block, Job job,
                              std::size_t shared_bytes = 0) const {
    void* arguments[] = {&job};
    return cudaLaunchCooperativeKernel(kernel, grid, block, arguments, shared_bytes, stream);
  }

  // Launches and waits.
  template <class Job>
  void run(void (*kernel)(Job), dim3 grid, dim3 block, Job job,
           std::size_t shared_bytes = 0) const {
    EXPECT_OK(launch(kernel, grid, block, job, shared_bytes));
    EXPECT_OK(synchronize());
  }

  cudaError_t synchronize() const { return cudaStreamSynchronize(stream); }

  void begin_capture() const {
    EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  }

  cudaGraphExec_t end_capture() const {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    EXPECT_OK(cudaStreamEndCapture(stream, &graph));
    EXPECT_OK(cudaGraphInstantiate(&executable, graph, 0));
    EXPECT_OK(cudaGraphDestroy(graph));
    return executable;
  }

  cudaStream_t stream = nullptr;

 private:
  int device_;
  std::vector<void*> device_memory_;
  std::vector<void*> pinned_memory_;
};

}  // namespace onmt::emulator
