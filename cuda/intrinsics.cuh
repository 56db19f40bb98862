// The few things that are instructions on a GPU, and calls on the emulator.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace onmt::cuda {

// It is aligned to 16 bytes.
__device__ inline float* dynamic_shared_floats() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) float dynamic_shared[];
  return dynamic_shared;
#else
  return static_cast<float*>(emulator::dynamic_shared_memory());
#endif
}

// These two need an address that is a multiple of 16.
__device__ inline uint4 load_16_bytes(const void* address) {
#ifndef __CUDACC__
  emulator::note_wide_access(address, /*is_load=*/true);
#endif
  return *static_cast<const uint4*>(address);
}

__device__ inline void store_16_bytes(void* address, uint4 bits) {
#ifndef __CUDACC__
  emulator::note_wide_access(address, /*is_load=*/false);
#endif
  *static_cast<uint4*>(address) = bits;
}

// sums[16, 8] += a[16, 16] * b[16, 8], in bf16 with fp32 sums, by a whole warp from sm_80 on. With
// g = lane / 4 and t = 2 * (lane % 4), a lane holds these pairs of neighbours (PTX's m16n8k16):
//
//   a:    (g, t) (g + 8, t) (g, t + 8) (g + 8, t + 8), along the row
//   b:    (t, g) (t + 8, g), down the column
//   sums: (g, t) (g + 8, t), along the row
__device__ inline void multiply_tiles(float (&sums)[4], const std::uint32_t (&a)[4],
                                      const std::uint32_t (&b)[2]) {
#ifndef __CUDACC__
  emulator::mma_m16n8k16(sums, a, b);
#elif __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  __trap();
#endif
}

}  // namespace onmt::cuda
