// Sums over whole matrices, in a fixed order and without atomics.
#include "cuda/backend.h"
#include "cuda/column_sums.cuh"

namespace onmt::cuda {
namespace {

struct MatrixTerm {
  Floats from;

  __device__ float operator()(Index row, Index col) const { return from(row, col); }
};

// The sums travel as kernel arguments, so that a graph can hold them.
struct SumStripOfEach {
  static constexpr int kSums = 80;

  struct Entry {
    Floats from;
    float* total;
    Index first_strip;
  };

  Entry entries[kSums];
  Index count;

  __device__ void operator()(Index strip) const {
    int e = 0;
    while (e + 1 < count && entries[e + 1].first_strip <= strip) ++e;
    const Entry entry = entries[e];
    sum_strip(strip - entry.first_strip, entry.from.rows, entry.from.cols, MatrixTerm{entry.from},
              [&](Index col, float sum) { entry.total[col] += sum; });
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
  add_column_sums(queue_, "summing rows", args.from.rows, MatrixTerm{args.from}, args.total);
}

void CudaBackend::sum_rows_of_each(const SumRowsOfEach& args) {
  for (std::span<const SumRows> left = args.sums; !left.empty();) {
    SumStripOfEach batch{};
    Index strips = 0, rows = 0;
    for (; batch.count < batch.kSums && !left.empty(); left = left.subspan(1)) {
      batch.entries[batch.count++] = {left[0].from, left[0].total.data, strips};
      strips += ceil_div(left[0].from.cols, kWarp);
      rows = std::max(rows, left[0].from.rows);
    }
    for_rows(queue_, "summing rows", strips, kWarp * ceil_div(rows, 8), batch);
  }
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
