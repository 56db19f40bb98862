// The gradient of a small weight over very many tokens. There are too few outputs to split, so
// threads split the tokens, into a fixed number of parts that are then added in order.
#include <algorithm>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

constexpr Index kTokenParts = 32;
constexpr Index kTokensAtOnce = 64;  // Both operands then stay in the first-level cache.

// The output's gradient is read in place: its columns are the product's rows.
void add_use(const KernelTable& kernels, const WeightGradient::Use& use, float* panel,
             Floats weight_grad, float* bias_grad) {
  const Index width = kernels.panel_width;
  const Index panels = ceil_div(weight_grad.cols, width);
  for (Index row = 0; row < use.input.rows; row += kTokensAtOnce) {
    const Index count = std::min(kTokensAtOnce, use.input.rows - row);
    const Floats grads = use.output_grad.slice(row, count);
    for (Index k = 0; k < count; ++k) kernels.add(grads.row(k), bias_grad, grads.cols);
    for (Index col = 0; col < weight_grad.cols; col += width) {
      const Index cols = std::min(width, weight_grad.cols - col);
      kernels.pack_panel(use.input.slice(row, count).columns(col, cols), panel);
      kernels.fp32.multiply({.a = grads.data,
                             .tile_step = kTileRows,
                             .row_step = 1,
                             .k_step = grads.stride,
                             .panel = panel,
                             .depth = count,
                             .prefetch = PrefetchRange::rows_after(grads).part(col / width, panels),
                             .out = weight_grad.columns(col, cols),
                             .accumulate = true});
    }
  }
}

}  // namespace

bool CpuBackend::add_small_gradient(const WeightGradient& args, Index tokens) {
  const Floats out = args.weight_grad;
  if (out.size() > 1 << 13 || tokens < 1 << 12) return false;
  const Index panel_size = kTokensAtOnce * kernels_.panel_width;
  const Index part_size = panel_size + round_up(out.size() + out.rows, 64);
  const Index bytes = kTokenParts * part_size * Index(sizeof(float));
  if (packed_inputs_.bytes() < bytes) packed_inputs_ = Buffer(*this, bytes);
  const auto sums_of = [&](Index part) {
    return Floats{packed_inputs_.data<float>() + part * part_size + panel_size, out.rows, out.cols};
  };

  parallel(kTokenParts, [&](Index part) {
    const Floats sums = sums_of(part);
    std::fill_n(sums.data, sums.size() + sums.rows, 0.F);  // The bias's sums come last.
    Index start = 0;
    for (const WeightGradient::Use& use : args.uses) {
      const Index first = std::max<Index>(tokens * part / kTokenParts - start, 0);
      const Index count =
          std::min(tokens * (part + 1) / kTokenParts - start, use.input.rows) - first;
      if (count > 0)
        add_use(kernels_, {use.input.slice(first, count), use.output_grad.slice(first, count)},
                sums.data - panel_size, sums, sums.row(sums.rows));
      start += use.input.rows;
    }
  });
  for_rows(out.rows + 1, kTokenParts * out.cols, [&](Index row) {
    const Floats total = row < out.rows ? out.slice(row, 1) : args.bias_grad;
    for (Index part = 0; part < kTokenParts && total; ++part)
      kernels_.add(sums_of(part).row(row), total.data, total.cols);
  });
  return true;
}

}  // namespace onmt::cpu
