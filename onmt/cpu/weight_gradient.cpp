// The depth of this product is the tokens of all uses together. It goes a slab of them at a time:
// their inputs are packed into panels, and their outputs' gradients are transposed into tiles.
#include "onmt/cpu/backend.h"
#include "onmt/cpu/cut.h"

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

  const Cut slabs(tokens, kernels_.max_depth * products_.depth_per_lane);
  Slab slab;
  Index number = 0;
  for (const WeightGradient::Use& use : args.uses)
    for (Index row = 0; row < use.input.rows; ++row) {
      slab.inputs.push_back(use.input.row(row));
      slab.grads.push_back(use.output_grad.row(row));
      if (std::ssize(slab.inputs) < slabs.size(number)) continue;
      add_slab_gradient(slab, args);
      slab.inputs.clear();
      slab.grads.clear();
      ++number;
    }
}

void CpuBackend::add_slab_gradient(const Slab& slab, const WeightGradient& args) {
  const Floats out = args.weight_grad;
  const Index tokens = std::ssize(slab.inputs);
  const Index depth = ceil_div(tokens, products_.depth_per_lane);
  const Index width = kernels_.panel_width;
  const Index panels = ceil_div(out.cols, width);

  const Index floats = panels * width * (kernels_.max_depth + 1);
  const Index bytes = floats * Index(sizeof(float)) + kOverhangBytes;
  if (packed_inputs_.bytes() < bytes) packed_inputs_ = Buffer(*this, bytes);
  const auto panel = [&](Index p) { return packed_inputs_.data<float>() + p * width * depth; };
  float* input_units = panel(panels);
  pack_columns(slab.inputs, out.cols, panel(0), input_units);

  const Index tasks = task_count(pool_.size(), out.size() * depth);
  const Cut blocks(out.rows, std::min(ceil_div(out.rows, tasks), kMaxGradientBlockRows), kTileRows);
  parallel(blocks.count(), [&](Index block) {
    const Index first = blocks.begin(block), rows = blocks.size(block);
    // The odd number of cache lines keeps the tiles from competing for the same cache sets.
    const Index tile_step = round_up(depth * kTileRows + 2, 32) + 16;
    thread_local std::vector<float> memory;
    float grad_units[kMaxGradientBlockRows];
    const Tiles tiles{room_in(memory, ceil_div(rows, kTileRows) * tile_step), tile_step,
                      grad_units};
    products_.pack_tiles({slab.grads.data(), tokens, first, rows}, tiles,
                         args.bias_grad.columns(first, rows).data);
    for (Index p = 0, col = 0; p < panels; ++p, col += width)
      products_.multiply(
          {.a = tiles.data,
           .tile_step = tile_step,
           .row_step = 1,
           .k_step = kTileRows,
           .panel = panel(p),
           .depth = depth,
           .upcoming = {panel((p + 1) % panels), width * depth},
           .out = out.slice(first, rows).columns(col, std::min(width, out.cols - col)),
           .accumulate = true,
           .row_units = grad_units,
           .column_units = input_units + col});
  });
}

}  // namespace onmt::cpu
