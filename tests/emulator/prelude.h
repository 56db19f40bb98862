// Included ahead of every CUDA source that is compiled as plain C++. It supplies what nvcc builds
// in; everything else comes from the toolkit's real headers.
#pragma once

// Static shared memory is the module's thread-local storage, which the scheduler swaps per block.
#define __shared__ thread_local
#define __launch_bounds__(...)

#include <cuda_runtime.h>
#include <math.h>

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <typeinfo>

#include "tests/emulator/hooks.h"

inline constexpr const uint3& threadIdx = onmt::emulator::position.thread;
inline constexpr const uint3& blockIdx = onmt::emulator::position.block;
inline constexpr const dim3& blockDim = onmt::emulator::position.block_size;
inline constexpr const dim3& gridDim = onmt::emulator::position.grid_size;
inline constexpr int warpSize = onmt::emulator::kWarpSize;

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  onmt::emulator::wait_for_block({file, line});
}

template <class T>
  requires std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)
T __shfl_xor_sync(unsigned mask, T value, int lane_mask) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = onmt::emulator::shuffle_xor(mask, bits, lane_mask);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// The real <cooperative_groups.h> is empty outside nvcc.
namespace cooperative_groups {

struct grid_group {
  void sync(const char* file = __builtin_FILE(), int line = __builtin_LINE()) const {
    onmt::emulator::wait_for_grid({file, line});
  }
};

inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups

namespace onmt::emulator {

inline const void* module_thread_local() {
  static thread_local char anchor = 0;
  return &anchor;
}

template <class Arguments>
cudaError_t launch_typed(void (*function)(Arguments), const Geometry& geometry, void** arguments,
                         cudaStream_t stream) {
  static_assert(std::is_trivially_copyable_v<Arguments>);
  static_assert(alignof(Arguments) <= alignof(std::max_align_t));
  Arguments copy = *static_cast<const Arguments*>(arguments[0]);
#if __has_builtin(__builtin_clear_padding)
  // Stale bytes could look like a host pointer. GCC 12 clears the wrong ones after a long array.
  if constexpr (sizeof copy <= 1280) __builtin_clear_padding(&copy);
#endif
  const auto call = [](void* address, const void* bytes) {
    reinterpret_cast<void (*)(Arguments)>(address)(*static_cast<const Arguments*>(bytes));
  };
  const Kernel kernel{reinterpret_cast<void*>(function), call, module_thread_local,
                      typeid(Arguments).name()};
  return launch(kernel, geometry, std::as_bytes(std::span(&copy, 1)), stream);
}

}  // namespace onmt::emulator

// These are more specialised than the toolkit's templates, which forget the argument's type.
template <class Arguments>
cudaError_t cudaLaunchKernel(void (*kernel)(Arguments), dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return onmt::emulator::launch_typed(kernel, {grid, block, shared_bytes, false}, arguments,
                                      stream);
}

template <class Arguments>
cudaError_t cudaLaunchCooperativeKernel(void (*kernel)(Arguments), dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return onmt::emulator::launch_typed(kernel, {grid, block, shared_bytes, true}, arguments, stream);
}
