// Products of small bf16 matrices in shared memory, on tensor cores.
#pragma once

#include "cuda/vectors.cuh"

namespace onmt::cuda {

template <int kStride>
struct TransposedTile {
  const Bf16Bits* data;

  __device__ TransposedTile from_row(int row) const { return {data + row}; }
  __device__ std::uint32_t pair(int row, int col) const {
    return data[col * kStride + row] | std::uint32_t(data[(col + 1) * kStride + row]) << 16;
  }
};

// A matrix of kCols columns. Its rows are padded, so that a warp's reads meet no bank twice.
template <int kCols>
struct Tile {
  static constexpr int kRows = 32;
  static constexpr int kStride = kCols + 8;
  static constexpr int kSize = kRows * kStride;

  Bf16Bits* data;

  __device__ Bf16Bits* at(int row, int col) const { return data + row * kStride + col; }
  __device__ Tile from_row(int row) const { return {at(row, 0)}; }
  // Two neighbours in a row. `col` is even.
  __device__ std::uint32_t& pair(int row, int col) const {
    return *reinterpret_cast<std::uint32_t*>(at(row, col));
  }
  __device__ TransposedTile<kStride> transposed() const { return {data}; }
};

// A [16, kCols] matrix of fp32 sums, spread over the registers of a warp.
template <int kCols>
struct TileSums {
  float at[kCols / 8][4] = {};

  // A lane has parts of two rows, its half 0 and its half 1.
  __device__ static int row_of(int half) { return lane() / 4 + 8 * half; }

  // Calls body(half, col, first, second) for each of the lane's pairs of neighbours.
  template <class Body>
  __device__ void each_pair(const Body& body) {
#pragma unroll
    for (int n = 0; n < kCols / 8; ++n) {
      body(0, 8 * n + 2 * (lane() % 4), at[n][0], at[n][1]);
      body(1, 8 * n + 2 * (lane() % 4), at[n][2], at[n][3]);
    }
  }

  // Adds a * transpose(b), where a is [16, kDepth] and b is [kCols, kDepth].
  template <int kDepth, class A, class B>
  __device__ void add_product(A a, B b) {
    const int g = lane() / 4, t = 2 * (lane() % 4);
#pragma unroll
    for (int k = 0; k < kDepth; k += 16) {
      const std::uint32_t left[4] = {a.pair(g, k + t), a.pair(g + 8, k + t), a.pair(g, k + t + 8),
                                     a.pair(g + 8, k + t + 8)};
#pragma unroll
      for (int n = 0; n < kCols / 8; ++n) {
        const std::uint32_t right[2] = {b.pair(8 * n + g, k + t), b.pair(8 * n + g, k + t + 8)};
        multiply_tiles(at[n], left, right);
      }
    }
  }
};

// Combines the values of the four lanes that share a row of TileSums.
template <class Combine>
__device__ float reduce_row(float x, Combine combine) {
  x = combine(x, exchange(x, 1));
  return combine(x, exchange(x, 2));
}

}  // namespace onmt::cuda
