// A weight is packed into panels of [depth, panel_width]. For int16, its columns' scales follow.
#include "onmt/cpu/backend.h"
#include "onmt/cpu/partition.h"

namespace onmt::cpu {

Index CpuBackend::packed_bytes(const PackedWeight& weight) const {
  if (is_bf16()) return bf16_weight(weight).floats(weight.width()) * Index(sizeof(float));
  const Index rows = packed_depth(weight) + (is_int16() ? 1 : 0);
  return round_up(weight.width(), kernels_.panel_width) * rows * Index(sizeof(float)) +
         kPrefetchPaddingBytes;
}

float* CpuBackend::column_scales(const PackedWeight& weight) const {
  return panel_of(weight, ceil_div(weight.width(), kernels_.panel_width));
}

void CpuBackend::pack(const PackedWeight& weight) {
  if (is_bf16()) return pack_bf16(weight);
  if (weight.is_backward) return pack_for_backward(weight);
  const Index width = kernels_.panel_width;
  for_rows(ceil_div(weight.width(), width), width * weight.depth(), [&](Index p) {
    Floats rows = weight.source.slice(p * width, std::min(width, weight.width() - p * width));
    if (is_int16()) {
      thread_local std::vector<float> memory;
      const Index depth = packed_depth(weight);
      const Floats pairs{aligned_scratch(memory, width * depth), rows.rows, depth};
      float* scales = column_scales(weight) + p * width;
      std::fill_n(scales, width, 0.F);
      kernels_.quantize(rows, Rounding::nearest, pairs, scales);
      rows = pairs;
    }
    kernels_.pack_panel_transposed(rows, panel_of(weight, p));
  });
}

void CpuBackend::pack_for_backward(const PackedWeight& weight) {
  if (is_int16()) {  // A column's scale depends on all its rows.
    std::vector<const float*> starts(weight.depth());
    for (Index k = 0; k < weight.depth(); ++k) starts[k] = weight.source.row(k);
    return pack_columns(starts, weight.width(), panel_of(weight, 0), column_scales(weight));
  }
  // A few rows at a time, so that the source is read in order.
  const Index width = kernels_.panel_width;
  const Partition depths(weight.depth(), 32);
  for_rows(depths.count(), 32 * weight.width(), [&](Index d) {
    const Floats rows = weight.source.slice(depths.begin(d), depths.size(d));
    for (Index col = 0; col < weight.width(); col += width)
      kernels_.pack_panel(rows.columns(col, std::min(width, weight.width() - col)),
                          panel_of(weight, col / width) + depths.begin(d) * width);
  });
}

void CpuBackend::pack_columns(std::span<const float* const> rows, Index cols, float* panels,
                              float* scales) {
  constexpr Index kCacheLine = 16;
  const Index width = kernels_.panel_width;
  const Index depth = ceil_div(std::ssize(rows), gemm_kernels_.depth_per_lane);
  const Index strip = cols >= pool_.size() * width ? width : std::min(width, kCacheLine);
  for_rows(ceil_div(cols, strip), strip * std::ssize(rows), [&](Index s) {
    const Index col = s * strip;
    gemm_kernels_.pack_columns({rows.data(), std::ssize(rows), col, std::min(strip, cols - col)},
                               panels + col / width * width * depth + col % width, scales + col);
  });
}

}  // namespace onmt::cpu
