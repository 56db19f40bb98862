// Sums over whole matrices, in a fixed order and without atomics.
#include "cuda/backend.h"
#include "cuda/reduce.cuh"

namespace onmt::cuda {
namespace {

struct SumStrip : SumRows {
  __device__ void operator()(Index strip) const {
    sum_strip(
        strip, from.rows, total.cols, [&](Index row, Index col) { return from(row, col); },
        [&](Index col, float sum) { total(0, col) += sum; });
  }
};

struct SumSquaresOfPart {
  Floats from;
  Floats parts;  // [parts, 1]

  __device__ void operator()(Index part) const {
    float sum = 0;
    for (Index row = part + warp() * parts.rows; row < from.rows;
         row += warp_count() * parts.rows) {
      float of_row = 0;
      for (Index col = lane(); col < from.cols; col += kWarp)
        of_row += from(row, col) * from(row, col);
      sum += of_row;
    }
    sum = block_reduce(sum, Sum());
    if (threadIdx.x == 0) parts[part] = sum;
  }
};

}  // namespace

void CudaBackend::sum_rows(const SumRows& args) {
  for_rows(queue_, "summing rows", ceil_div(args.total.cols, kWarp),
           kWarp * ceil_div(args.from.rows, 8), SumStrip{args});
}

void CudaBackend::sum_squares(const SumSquares& args) {
  constexpr Index kWarps = 4;
  const Index count = capped_blocks(queue_, ceil_div(args.from.rows, kWarps));
  const Floats parts{static_cast<float*>(queue_.scratch(count * Index(sizeof(float)))), count, 1};
  for_rows(queue_, "measuring the gradient", count, kWarps * kWarp,
           SumSquaresOfPart{args.from, parts});
  sum_rows({parts, args.total});
}

}  // namespace onmt::cuda
