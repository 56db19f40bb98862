// dW += transpose(dY) * X. A "use" is one application of the weight in the forward pass, and the
// product's depth, GEMM's K, runs over the tokens of all uses. For each block of tokens, X is
// packed into panels and dY is transposed into tiles. In int16 and int8, each 32-bit lane holds two
// or four steps of the depth, and each packed row or column has a quantisation scale.
#include <algorithm>

#include "onmt/cpu/backend.h"
#include "onmt/cpu/partition.h"

namespace onmt::cpu {
namespace {

constexpr Index kTokenParts = 32;
constexpr Index kTokensAtOnce = 64;  // Both operands then stay in the first-level cache.

// dY is not packed here: the kernel reads it transposed, through strides.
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

// The gradient of a small weight over very many tokens. dW is too small to share out, so
// threads split the tokens, into a fixed number of parts that are then added in order.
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

Index CpuBackend::scratch_bytes(const WeightGradient& args) const {
  if (is_amx_bf16()) return bf16_scratch_bytes(args);
  const Index floats_per_token =
      round_up(args.weight_grad.cols, kernels_.panel_width) + pool_.size() * kMaxGradientBlockRows;
  return floats_per_token * kernels_.max_depth * Index(sizeof(float));
}

void CpuBackend::weight_gradient(const WeightGradient& args) {
  Index tokens = 0;
  for (const WeightGradient::Use& use : args.uses) tokens += use.input.rows;
  if (add_small_gradient(args, tokens)) return;

  const Partition token_blocks =
      is_amx_bf16() ? Partition(tokens, kMaxBf16Depth, 2 * kAmxRows)
                    : Partition(tokens, kernels_.max_depth *
                                            gradient_kernels(args.weight_grad).depth_per_lane);
  TokenBlock token_block;
  Index number = 0;
  for (const WeightGradient::Use& use : args.uses)
    for (Index row = 0; row < use.input.rows; ++row) {
      token_block.inputs.push_back(use.input.row(row));
      token_block.grads.push_back(use.output_grad.row(row));
      if (std::ssize(token_block.inputs) < token_blocks.size(number)) continue;
      if (is_amx_bf16())
        add_bf16_gradient(token_block, args);
      else
        add_block_gradient(token_block, args);
      token_block.inputs.clear();
      token_block.grads.clear();
      ++number;
    }
}

void CpuBackend::add_block_gradient(const TokenBlock& token_block, const WeightGradient& args) {
  const Floats out = args.weight_grad;
  const Index tokens = std::ssize(token_block.inputs);
  const ProductKernels& kernels = gradient_kernels(out);
  const Index depth = ceil_div(tokens, kernels.depth_per_lane);
  const Index width = kernels_.panel_width;

  const Index floats = Panels{nullptr, kernels_.max_depth, out.cols, width}.floats();
  const Index bytes = floats * Index(sizeof(float)) + kPrefetchPaddingBytes;
  if (packed_inputs_.bytes() < bytes) packed_inputs_ = Buffer(*this, bytes);
  const Panels inputs{packed_inputs_.data<float>(), depth, out.cols, width};
  pack_columns(kernels, token_block.inputs, inputs);

  const Index tasks = task_count(pool_.size(), out.size() * depth);
  const Partition blocks(out.rows, std::min(ceil_div(out.rows, tasks), kMaxGradientBlockRows),
                         kTileRows);
  parallel(blocks.count(), [&](Index block) {
    const Index first = blocks.begin(block), rows = blocks.size(block);
    // Packing writes 2 floats past a tile. An odd number of 16-float cache lines from tile to tile
    // keeps the tiles from competing for the same cache sets.
    const Index tile_step = round_up(depth * kTileRows + 2, 32) + 16;
    thread_local std::vector<float> memory;
    float grad_scales[kMaxGradientBlockRows];
    const Tiles tiles{aligned_scratch(memory, ceil_div(rows, kTileRows) * tile_step), tile_step,
                      grad_scales};
    kernels.pack_tiles({token_block.grads.data(), tokens, first, rows}, tiles,
                       args.bias_grad.columns(first, rows).data);
    for (Index p = 0, col = 0; p < inputs.count(); ++p, col += width)
      kernels.multiply({.a = tiles.data,
                        .tile_step = tile_step,
                        .row_step = 1,
                        .k_step = kTileRows,
                        .panel = inputs.panel(p),
                        .depth = depth,
                        .prefetch = {inputs.panel((p + 1) % inputs.count()), width * depth},
                        .out = out.slice(first, rows).columns(col, std::min(width, out.cols - col)),
                        .accumulate = true,
                        .row_scales = grad_scales,
                        .column_scales = inputs.from_column(col).scales,
                        .column_offsets = inputs.from_column(col).offsets});
  });
}

}  // namespace onmt::cpu
