// What the emulator exports beside the CUDA API: the calls that prelude.h is built on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The library's symbols are hidden, apart from those declared here.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>

namespace onmt::emulator {

constexpr int kWarpSize = 32;

// Where the running thread stands.
struct Position {
  uint3 thread;
  uint3 block;
  dim3 block_size;
  dim3 grid_size;
};
extern Position position;

struct SourceLine {
  const char* file;
  int line;
};

void wait_for_block(SourceLine barrier);
void wait_for_grid(SourceLine barrier);
std::uint64_t shuffle_xor(unsigned mask, std::uint64_t value, int lane_mask);
void* dynamic_shared_memory();

struct Kernel {
  void* address;
  void (*call)(void* address, const void* arguments);
  const void* (*module_thread_local)();  // Leads to the kernel's static shared memory.
};

struct Geometry {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  bool cooperative;
};

cudaError_t launch(const Kernel& kernel, const Geometry& geometry,
                   std::span<const std::byte> arguments, cudaStream_t stream);

}  // namespace onmt::emulator

#pragma GCC visibility pop
