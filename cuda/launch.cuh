// Every kernel is launched, and every launch checked, here. Grids are capped and kernels stride
// over them with 64-bit indices, so no size meets a limit of the hardware.
#pragma once

#include <algorithm>

#include "cuda/intrinsics.cuh"
#include "cuda/queue.h"

namespace onmt::cuda {

inline constexpr int kWarp = 32;
inline constexpr int kBlockThreads = 256;
inline constexpr int kMaxRowThreads = 512;

struct Shape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  bool is_cooperative = false;
};

template <class Args>
cudaError_t try_launch(const Queue& queue, void (*kernel)(Args), const Shape& shape, Args args) {
  void* pointers[] = {&args};
  const auto [grid, block, shared_bytes, is_cooperative] = shape;
  return is_cooperative
             ? cudaLaunchCooperativeKernel(kernel, grid, block, pointers, shared_bytes,
                                           queue.stream())
             : cudaLaunchKernel(kernel, grid, block, pointers, shared_bytes, queue.stream());
}

// `doing` is for the error message: "applying dropout".
template <class Args>
void launch(const Queue& queue, const char* doing, void (*kernel)(Args), const Shape& shape,
            const Args& args) {
  check(try_launch(queue, kernel, shape, args), doing);
}

// More blocks than can be resident would only queue.
inline unsigned capped_blocks(const Queue& queue, Index wanted) {
  return unsigned(std::clamp<Index>(wanted, 1, Index{8} * queue.limits().multiprocessors));
}

template <class Body>
struct Loop {
  Body body;
  Index rows;
  Index cols;
};

// The second launch bound lets the compiler take registers where it would otherwise spill.
template <class Body>
__global__ void __launch_bounds__(kBlockThreads, 1) element_kernel(Loop<Body> loop) {
  for (Index row = Index(blockIdx.y) * blockDim.y + threadIdx.y; row < loop.rows;
       row += Index(gridDim.y) * blockDim.y)
    for (Index col = Index(blockIdx.x) * blockDim.x + threadIdx.x; col < loop.cols;
         col += Index(gridDim.x) * blockDim.x)
      loop.body(row, col);
}

// Calls body(row, col) once for each element. Neighbouring threads get neighbouring columns.
template <class Body>
void for_elements(const Queue& queue, const char* doing, Index rows, Index cols, const Body& body) {
  if (rows == 0 || cols == 0) return;
  unsigned width = 1;
  while (width < cols && width < kBlockThreads) width *= 2;
  const auto height = unsigned(std::min<Index>(kBlockThreads / width, rows));
  const unsigned across = capped_blocks(queue, ceil_div(cols, width));
  const unsigned down = capped_blocks(queue, ceil_div(rows, height) * across) / across;
  launch(queue, doing, element_kernel<Body>, {{across, down}, {width, height}}, {body, rows, cols});
}

template <class Body>
__global__ void __launch_bounds__(kMaxRowThreads, 1) row_kernel(Loop<Body> loop) {
  for (Index row = blockIdx.x; row < loop.rows; row += gridDim.x) loop.body(row);
}

// All threads of a block call body(row) together, in whole warps. A block has about `work` threads.
template <class Body>
void for_rows(const Queue& queue, const char* doing, Index rows, Index work, const Body& body,
              std::size_t shared_bytes = 0) {
  if (rows == 0) return;
  const auto threads = unsigned(std::clamp<Index>(round_up(work, kWarp), kWarp, kMaxRowThreads));
  launch(queue, doing, row_kernel<Body>, {{capped_blocks(queue, rows)}, {threads}, shared_bytes},
         {body, rows, 0});
}

}  // namespace onmt::cuda
