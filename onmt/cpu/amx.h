// What the CPU back end needs to multiply on Intel's AMX, the matrix units of recent Xeons.
#pragma once

#include "onmt/tensor/tensor.h"

namespace onmt::cpu {

// A tile register's shape. The products read their left operand in whole tiles, so memory must
// follow its last row up to a multiple of 16.
inline constexpr Index kAmxRows = 16;
inline constexpr Index kAmxRowBytes = 64;
// A deeper product is summed in parts, so that its operands stay in the cache.
inline constexpr Index kMaxBf16Depth = 1024;

// Whether the CPU has AMX and Linux lets this process use it.
bool enable_amx();

// Two bf16 numbers that follow each other in depth travel as one float, a pair.
inline Index padded_pairs(Index depth) { return round_up(ceil_div(depth, 2), kAmxRows); }

// A product's right operand in bf16: blocks of 16 columns, each [pairs, 16].
struct Bf16Weight {
  float* data;
  Index pairs;

  // A spare line keeps the blocks out of each other's cache sets.
  Index block_floats() const { return (pairs + 1) * kAmxRows; }
  Index floats(Index cols) const { return ceil_div(cols, kAmxRows) * block_floats(); }
  float* at(Index pair, Index col) const {
    return data + col / kAmxRows * block_floats() + pair * kAmxRows + col % kAmxRows;
  }
  // `col` must be the first of a block.
  Bf16Weight from_column(Index col) const { return {at(0, col), pairs}; }
};

struct Bf16Product {
  Floats a;  // [rows, pairs]
  Bf16Weight weight;
  const float* bias;
  Floats out;
  bool accumulate;
  bool applies_relu;
};

}  // namespace onmt::cpu
