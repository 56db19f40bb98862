#include "tests/emulator/machine/gemm.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "tests/emulator/machine/settings.h"

namespace onmt::emulator {
namespace {

// TF32 keeps 10 of fp32's 23 mantissa bits. Ties round away from zero.
float round_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1FFFU);
}

template <class Stored>
void widen(const Gemm::Operand& operand, std::vector<float>& dense) {
  const auto* data = static_cast<const Stored*>(operand.data);
  const Index row_step = operand.transposed ? operand.leading : 1;
  const Index column_step = operand.transposed ? 1 : operand.leading;
  for (Index column = 0; column < operand.columns; ++column)
    for (Index row = 0; row < operand.rows; ++row)
      dense[column * operand.rows + row] = float(data[column * column_step + row * row_step]);
}

// The operand as fp32, column-major, without gaps.
std::vector<float> unpack(const Gemm::Operand& operand, Element element) {
  std::vector<float> dense(operand.rows * operand.columns);
  if (element == Element::bf16) {
    widen<__nv_bfloat16>(operand, dense);
  } else if (element == Element::fp16) {
    widen<__half>(operand, dense);
  } else {
    widen<float>(operand, dense);
  }
  if (element == Element::tf32) std::ranges::transform(dense, dense.begin(), round_to_tf32);
  return dense;
}

template <class Stored>
void store_column(const Gemm& gemm, Index column, const std::vector<float>& sums) {
  Stored* c = static_cast<Stored*>(gemm.c) + column * gemm.c_leading;
  const auto* bias = static_cast<const Stored*>(gemm.bias);
  for (Index row = 0; row < gemm.a.rows; ++row) {
    const float sum = gemm.alpha * sums[row] + (gemm.beta == 0 ? 0 : gemm.beta * float(c[row])) +
                      (bias != nullptr ? float(bias[row]) : 0);
    c[row] = Stored(gemm.applies_relu && sum < 0 ? 0.F : sum);
  }
}

}  // namespace

void multiply(const Gemm& gemm) {
  if (settings().is_dry) return;
  const Index rows = gemm.a.rows;
  const Index depth = gemm.a.columns;
  const std::vector<float> a = unpack(gemm.a, gemm.element);
  const std::vector<float> b = unpack(gemm.b, gemm.element);
  std::vector<float> sum(rows);
  for (Index column = 0; column < gemm.b.columns; ++column) {
    std::ranges::fill(sum, 0.0F);
    for (Index k = 0; k < depth; ++k) {
      const float factor = b[column * depth + k];
      for (Index row = 0; row < rows; ++row) sum[row] += a[k * rows + row] * factor;
    }
    if (gemm.has_bf16_result)
      store_column<__nv_bfloat16>(gemm, column, sum);
    else
      store_column<float>(gemm, column, sum);
  }
}

}  // namespace onmt::emulator
