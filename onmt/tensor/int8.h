// Weights as 8-bit integers, in host memory. The layout is the same for every instruction set, so
// the CPU multiplies by a mapped model file without a copy.
//
// 16 rows make a block of 64-byte lines. Each quad (four columns) has a line, as [16 rows, 4]. Then
// come a line of the rows' scales and a line of their sums, both floats. Padding is zeros.
#pragma once

#include <cstddef>
#include <span>

#include "onmt/tensor/tensor.h"

namespace onmt {

struct Int8Weight {
  static constexpr Index kBlockRows = 16;
  static constexpr Index kQuad = 4;
  static constexpr Index kLine = kBlockRows * kQuad;
  static constexpr Index kMaxCols = 1 << 16;  // Sums of products then fit 32 bits.

  std::int8_t* data = nullptr;
  Index rows = 0;
  Index cols = 0;

  Index quads() const { return ceil_div(cols, kQuad); }
  Index blocks() const { return ceil_div(rows, kBlockRows); }
  Index lines() const { return quads() + 2; }
  Index block_bytes() const { return lines() * kLine; }
  Index bytes() const { return blocks() * block_bytes(); }

  // The row's four bytes of that line.
  std::int8_t* at(Index row, Index line) const {
    return data + row / kBlockRows * block_bytes() + line * kLine + row % kBlockRows * kQuad;
  }
  float* scale(Index row) const { return reinterpret_cast<float*>(at(row, quads())); }
  float* sum(Index row) const { return reinterpret_cast<float*>(at(row, quads() + 1)); }

  // `first` must be the first row of a block.
  Int8Weight slice(Index first, Index count) const { return {at(first, 0), count, cols}; }
};

// Each row gets its own scale, at which no two neighbours have magnitudes that add up to over 128.
// AVX2 sums their products with unsigned bytes in 16 bits, and so can never saturate.
void quantize(Floats from, Int8Weight to);

// to[r] = from[rows[r]], or zeros for kNoRow.
void gather_rows(Int8Weight from, Ids rows, Floats to);
void gather_rows(Int8Weight from, std::span<const std::int32_t> rows, Int8Weight to);

}  // namespace onmt
