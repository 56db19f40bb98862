#pragma once

#include <cstdint>

namespace onmt {

// Sizes and positions are signed and 64-bit: tokens x vocabulary overflows 32 bits.
using Index = std::int64_t;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace onmt
