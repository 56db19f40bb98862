// A weight's gradient is a product whose depth is the tokens of all uses. For each block of tokens,
// the inputs are packed into panels, and the outputs' gradients are transposed into tiles.
#include "onmt/cpu/backend.h"
#include "onmt/cpu/partition.h"

namespace onmt::cpu {

Index CpuBackend::scratch_bytes(const WeightGradient& args) const {
  const Index floats_per_token =
      round_up(args.weight_grad.cols, kernels_.panel_width) + pool_.size() * kMaxGradientBlockRows;
  return floats_per_token * kernels_.max_depth * Index(sizeof(float));
}

void CpuBackend::weight_gradient(const WeightGradient& args) {
  Index tokens = 0;
  for (const WeightGradient::Use& use : args.uses) tokens += use.input.rows;
  if (add_small_gradient(args, tokens)) return;

  const Partition token_blocks(tokens, kernels_.max_depth * products_.depth_per_lane);
  TokenBlock token_block;
  Index number = 0;
  for (const WeightGradient::Use& use : args.uses)
    for (Index row = 0; row < use.input.rows; ++row) {
      token_block.inputs.push_back(use.input.row(row));
      token_block.grads.push_back(use.output_grad.row(row));
      if (std::ssize(token_block.inputs) < token_blocks.size(number)) continue;
      add_block_gradient(token_block, args);
      token_block.inputs.clear();
      token_block.grads.clear();
      ++number;
    }
}

void CpuBackend::add_block_gradient(const TokenBlock& token_block, const WeightGradient& args) {
  const Floats out = args.weight_grad;
  const Index tokens = std::ssize(token_block.inputs);
  const Index depth = ceil_div(tokens, products_.depth_per_lane);
  const Index width = kernels_.panel_width;
  const Index panels = ceil_div(out.cols, width);

  const Index floats = panels * width * (kernels_.max_depth + 1);
  const Index bytes = floats * Index(sizeof(float)) + kPrefetchPaddingBytes;
  if (packed_inputs_.bytes() < bytes) packed_inputs_ = Buffer(*this, bytes);
  const auto panel = [&](Index p) { return packed_inputs_.data<float>() + p * width * depth; };
  float* input_scales = panel(panels);
  pack_columns(token_block.inputs, out.cols, panel(0), input_scales);

  const Index tasks = task_count(pool_.size(), out.size() * depth);
  const Partition blocks(out.rows, std::min(ceil_div(out.rows, tasks), kMaxGradientBlockRows),
                         kTileRows);
  parallel(blocks.count(), [&](Index block) {
    const Index first = blocks.begin(block), rows = blocks.size(block);
    // The odd number of cache lines keeps the tiles from competing for the same cache sets.
    const Index tile_step = round_up(depth * kTileRows + 2, 32) + 16;
    thread_local std::vector<float> memory;
    float grad_scales[kMaxGradientBlockRows];
    const Tiles tiles{aligned_scratch(memory, ceil_div(rows, kTileRows) * tile_step), tile_step,
                      grad_scales};
    products_.pack_tiles({token_block.grads.data(), tokens, first, rows}, tiles,
                         args.bias_grad.columns(first, rows).data);
    for (Index p = 0, col = 0; p < panels; ++p, col += width)
      products_.multiply(
          {.a = tiles.data,
           .tile_step = tile_step,
           .row_step = 1,
           .k_step = kTileRows,
           .panel = panel(p),
           .depth = depth,
           .prefetch = {panel((p + 1) % panels), width * depth},
           .out = out.slice(first, rows).columns(col, std::min(width, out.cols - col)),
           .accumulate = true,
           .row_scales = grad_scales,
           .column_scales = input_scales + col});
  });
}

}  // namespace onmt::cpu
