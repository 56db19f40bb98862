// Packs a weight into the Panels that the vector kernels multiply by.
#include "onmt/cpu/backend.h"
#include "onmt/cpu/partition.h"

namespace onmt::cpu {

Index CpuBackend::packed_bytes(const PackedWeight& weight) const {
  if (is_amx_bf16()) return bf16_weight(weight).floats(weight.width()) * Index(sizeof(float));
  return panels_of(weight).floats() * Index(sizeof(float)) + kPrefetchPaddingBytes;
}

void CpuBackend::pack(const PackedWeight& weight) {
  if (is_amx_bf16()) return pack_bf16(weight);
  if (weight.is_backward) return pack_for_backward(weight);
  const Panels to = panels_of(weight);
  for_rows(to.count(), to.width * weight.depth(), [&](Index p) {
    Floats rows = weight.source.slice(p * to.width, std::min(to.width, to.cols - p * to.width));
    if (gemm_kernels_.quantize != nullptr) {
      thread_local std::vector<float> memory;
      const Index stride = padded_stride(to.depth);
      const Floats pairs{aligned_scratch(memory, to.width * stride), rows.rows, to.depth, stride};
      float* scales = to.from_column(p * to.width).scales;
      std::fill_n(scales, to.width, 0.F);
      gemm_kernels_.quantize(rows, Rounding::nearest, pairs, scales);
      rows = pairs;
    }
    kernels_.pack_panel_transposed(rows, to.panel(p));
  });
}

void CpuBackend::pack_for_backward(const PackedWeight& weight) {
  const Panels to = panels_of(weight);
  if (gemm_kernels_.quantize != nullptr) {  // A column's scale depends on all its rows.
    std::vector<const float*> starts(weight.depth());
    for (Index k = 0; k < weight.depth(); ++k) starts[k] = weight.source.row(k);
    return pack_columns(kernels_of(weight), starts, to);
  }
  // A few rows at a time, so that the source is read in order.
  const Partition depths(weight.depth(), 32);
  for_rows(depths.count(), 32 * to.cols, [&](Index d) {
    const Floats rows = weight.source.slice(depths.begin(d), depths.size(d));
    for (Index col = 0; col < to.cols; col += to.width)
      kernels_.pack_panel(rows.columns(col, std::min(to.width, to.cols - col)),
                          to.panel(col / to.width) + depths.begin(d) * to.width);
  });
}

void CpuBackend::pack_columns(const ProductKernels& kernels, std::span<const float* const> rows,
                              Panels to) {
  constexpr Index kCacheLine = 16;
  const Index strip =
      to.cols >= pool_.size() * to.width ? to.width : std::min(to.width, kCacheLine);
  for_rows(ceil_div(to.cols, strip), strip * std::ssize(rows), [&](Index s) {
    const Index col = s * strip;
    kernels.pack_columns({rows.data(), std::ssize(rows), col, std::min(strip, to.cols - col)},
                         to.from_column(col));
  });
}

}  // namespace onmt::cpu
