#include "onmt/tensor/int8.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace onmt {
namespace {

constexpr Index kQuad = Int8Weight::kQuad;
constexpr Index kLine = Int8Weight::kLine;

float largest_pair(std::span<const float> row) {
  float largest = std::abs(row.back());
  for (std::size_t i = 0; i + 1 < row.size(); i += 2)
    largest = std::max(largest, std::abs(row[i]) + std::abs(row[i + 1]));
  return largest;
}

// Clamps to int8 and rounds to the nearest integer, without a call into the maths library.
float rounded(float x) {
  constexpr float kRounder = 0x1.8p23F;
  return (std::min(127.F, std::max(-127.F, x)) + kRounder) - kRounder;
}

}  // namespace

void quantize(Floats from, Int8Weight to) {
  std::fill_n(to.data, to.bytes(), 0);
  for (Index r = 0; r < from.rows; ++r) {
    const std::span<const float> row(from.row(r), from.cols);
    // Rounding adds at most 1 to a pair.
    const float scale = std::max(largest_pair(row) / 127, 1e-30F);
    const float factor = 1 / scale;
    std::int8_t* values = to.at(r, 0);
    std::int32_t sum = 0;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const auto value = std::int8_t(rounded(row[c] * factor));
      values[c / kQuad * kLine + c % kQuad] = value;
      sum += value;
    }
    *to.scale(r) = scale;
    *to.sum(r) = float(sum);
  }
}

void gather_rows(Int8Weight from, Ids rows, Floats to) {
  for (Index r = 0; r < to.rows; ++r) {
    float* out = to.row(r);
    if (rows[r] == kNoRow) {
      std::fill_n(out, to.cols, 0.F);
      continue;
    }
    const float scale = *from.scale(rows[r]);
    const std::int8_t* quad = from.at(rows[r], 0);
    Index c = 0;
    for (; c + kQuad <= to.cols; c += kQuad, quad += kLine) {
      const std::int8_t four[kQuad] = {quad[0], quad[1], quad[2], quad[3]};
      for (Index i = 0; i < kQuad; ++i) out[c + i] = scale * float(four[i]);
    }
    for (; c < to.cols; ++c) out[c] = scale * float(quad[c % kQuad]);
  }
}

void gather_rows(Int8Weight from, std::span<const std::int32_t> rows, Int8Weight to) {
  const Index lines = to.lines();
  if (to.rows > 0) std::fill_n(to.data + to.bytes() - to.block_bytes(), to.block_bytes(), 0);
  for (Index r = 0; r < to.rows; ++r) {
    const std::int8_t* source = from.at(rows[r], 0);
    std::int8_t* target = to.at(r, 0);
    for (Index line = 0; line < lines; ++line)
      std::memcpy(target + line * kLine, source + line * kLine, kQuad);
  }
}

}  // namespace onmt
