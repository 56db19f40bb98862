// Packing and weight gradients in bf16, for AMX.
#include "onmt/cpu/backend.h"
#include "onmt/cpu/partition.h"

namespace onmt::cpu {
namespace {

constexpr Index kBf16Strip = 256;  // The columns of one task.

}  // namespace

void CpuBackend::pack_bf16(const PackedWeight& weight) {
  const Bf16Weight packed = bf16_weight(weight);
  if (weight.is_backward) {
    std::vector<const float*> starts(weight.depth());
    for (Index k = 0; k < weight.depth(); ++k) starts[k] = weight.source.row(k);
    return pack_bf16_columns(starts, weight.width(), packed);
  }
  for_rows(ceil_div(weight.width(), kAmxRows), kAmxRows * weight.depth(), [&](Index block) {
    const Index first = block * kAmxRows;
    amx().pack_rows(weight.source.slice(first, std::min(kAmxRows, weight.width() - first)),
                    packed.from_column(first));
  });
}

void CpuBackend::pack_bf16_columns(std::span<const float* const> rows, Index cols, Bf16Weight to) {
  const Partition strips(cols, std::min(ceil_div(cols, pool_.size()), kBf16Strip), kAmxRows);
  for_rows(strips.count(), strips.size(0) * std::ssize(rows), [&](Index s) {
    amx().pack_columns({rows.data(), std::ssize(rows), strips.begin(s), strips.size(s)},
                       to.from_column(strips.begin(s)));
  });
}

Index CpuBackend::bf16_scratch_bytes(const WeightGradient& args) const {
  return (args.weight_grad.cols + pool_.size() * kBf16Strip) * kMaxBf16Depth * 2;
}

void CpuBackend::add_bf16_gradient(const TokenBlock& token_block, const WeightGradient& args) {
  const Floats out = args.weight_grad;
  const Index tokens = std::ssize(token_block.inputs);
  const Index bytes = 4 * Bf16Weight{nullptr, padded_pairs(kMaxBf16Depth)}.floats(out.cols);
  if (packed_inputs_.bytes() < bytes) packed_inputs_ = Buffer(*this, bytes);
  const Bf16Weight inputs{packed_inputs_.data<float>(), padded_pairs(tokens)};
  pack_bf16_columns(token_block.inputs, out.cols, inputs);

  const Partition blocks(out.rows, std::min(ceil_div(out.rows, pool_.size()), kBf16Strip),
                         2 * kAmxRows);
  parallel(blocks.count(), [&](Index block) {
    const Index first = blocks.begin(block), rows = blocks.size(block);
    const Index stride = padded_stride(inputs.pairs);
    thread_local std::vector<float> memory;
    const Floats grads{aligned_scratch(memory, round_up(rows, kAmxRows) * stride), rows,
                       inputs.pairs, stride};
    amx().round_columns({token_block.grads.data(), tokens, first, rows}, grads,
                        args.bias_grad.columns(first, rows).data);
    amx().multiply_bf16(
        {.a = grads, .weight = inputs, .out = out.slice(first, rows), .accumulate = true});
  });
}

}  // namespace onmt::cpu
