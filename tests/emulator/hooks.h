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
// PTX's mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32. The arrays are one lane's registers.
void mma_m16n8k16(float* sums, const std::uint32_t* a, const std::uint32_t* b);
// For a load or a store of 16 bytes.
void note_wide_access(const void* address, bool is_load);

struct Kernel {
  void* address;
  void (*call)(void* address, const void* arguments);
  const void* (*module_thread_local)();  // Leads to the kernel's static shared memory.
  const char* name;                      // The mangled type of its argument.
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
