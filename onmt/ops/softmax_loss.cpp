#include "onmt/ops/softmax_loss.h"

#include <algorithm>
#include "onmt/ops/mixed_precision.h"

namespace onmt {
namespace {

struct OutputLayer {
  PackedWeight forward;
  PackedWeight backward;  // Only for an exact gradient.
  Floats weight_grad;
  Var bias;
  Floats new_rows_grad;  // Of a frozen weight whose last rows learn.
};

bool needs_transposed_weight(const Context& ctx, const LossOptions& options) {
  return ctx.is_training() && options.gradient_threshold == 0;
}

OutputLayer whole_layer(Context& ctx, const Parameter& weight, const Parameter& bias,
                        const LossOptions& options) {
  return {weight.packed(ctx.backend()),
          needs_transposed_weight(ctx, options) ? weight.packed_for_backward(ctx.backend())
                                                : PackedWeight{},
          weight.is_frozen() ? Floats{} : weight.grad(),
          {bias.value(), weight.is_frozen() && bias.is_frozen() ? Floats{} : ctx.gradient_of(bias)},
          weight.new_rows() != nullptr ? weight.new_rows()->grad() : Floats{}};
}

PackedWeight packed_for_this_step(Context& ctx, Floats source, bool is_backward) {
  PackedWeight weight{source, is_backward};
  weight.packed = ctx.scratch<std::byte>(1, ctx.backend().packed_bytes(weight)).data;
  ctx.backend().pack(weight);
  return weight;
}

// Adding the log of a count to a logit makes the softmax's sum an unbiased estimate of the whole.
OutputLayer candidates_layer(Context& ctx, const Parameter& table, const Parameter& bias,
                             const LossOptions& options) {
  const Ids ids = table.selected_ids();
  const Floats rows = ctx.scratch(ids.rows, table.cols());
  const Var biases = ctx.make(1, ids.rows);
  Backend& backend = ctx.backend();
  backend.move_rows({.from = table.value(), .from_rows = ids, .to = rows});
  backend.move_rows({.from = bias.value().as_column(),
                     .from_rows = ids,
                     .to = biases.value.floats().as_column()});
  backend.move_rows(
      {.from = options.candidates.log_counts, .to = biases.value, .accumulate = true});
  ctx.on_backward([=, bias_grad = ctx.gradient_of(bias)](Backend& backend) {
    backend.move_rows({.from = biases.grad.floats().as_column(),
                       .to = bias_grad.as_column(),
                       .to_rows = ids,
                       .accumulate = true});
  });
  return {packed_for_this_step(ctx, rows, false),
          needs_transposed_weight(ctx, options) ? packed_for_this_step(ctx, rows, true)
                                                : PackedWeight{},
          table.grad(), biases};
}

void run_chunk(Backend& backend, const OutputLayer& layer, Var x, const TwinLoss& twins,
               Ids noise_keys, float threshold) {
  const SoftmaxLoss& loss = twins.loss;
  const bool has_twins = bool(twins.divergences);
  backend.gemm({x.value, layer.forward, layer.bias.value, loss.logits});
  if (has_twins) backend.twin_loss(twins);
  if (loss.wants_gradient && threshold > 0)
    return backend.sampled_loss({.loss = loss,
                                 .keys = noise_keys,
                                 .threshold = threshold,
                                 .input = x.value,
                                 .weight = layer.forward.source,
                                 .input_grad = x.grad,
                                 .weight_grad = layer.weight_grad,
                                 .bias_grad = layer.bias.grad,
                                 .has_gradient = has_twins});
  if (!has_twins) backend.softmax_loss(loss);
  if (!loss.wants_gradient) return;
  backend.gemm({.a = loss.logits, .weight = layer.backward, .out = x.grad, .accumulate = true});
  WeightGradient::Use use{.input = x.value, .output_grad = loss.logits};
  if (layer.weight_grad)
    return backend.weight_gradient({{&use, 1}, layer.weight_grad, layer.bias.grad});
  if (layer.bias.grad) backend.sum_rows({loss.logits, layer.bias.grad});
  if (!layer.new_rows_grad) return;
  const Index count = layer.new_rows_grad.rows;
  use.output_grad = loss.logits.columns(loss.logits.cols - count, count);
  backend.weight_gradient({{&use, 1}, layer.new_rows_grad});
}

}  // namespace

// A chunk has few enough rows to bound the memory, and enough to repay the cost of reading the
// weights, which is far higher on a GPU.
Index LossOptions::chunks_for(const Context& ctx, Index rows, Index words) const {
  const Index usual = ctx.backend().traits().shares_host_memory
                          ? std::clamp<Index>((4 << 20) / words, 384, 4096)
                          : std::max<Index>((144 << 20) / words, 384);
  return ceil_div(rows, chunk_rows > 0 ? chunk_rows : usual);
}

Floats softmax_loss(Context& ctx, Var x, const Parameter& weight, const Parameter& bias,
                    Ids targets, const LossOptions& options) {
  require(x.cols() == weight.cols() && x.rows() == targets.rows, "{} cannot score [{}, {}]",
          weight.name(), x.rows(), x.cols());
  if (mixed::can_round(ctx, x) && !options.candidates.shares && options.gradient_threshold == 0 &&
      !options.divergences)
    return mixed::softmax_loss(ctx, mixed::as_bf16(ctx, x), weight, bias, targets, options);
  const OutputLayer layer = options.candidates.shares ? candidates_layer(ctx, weight, bias, options)
                                                      : whole_layer(ctx, weight, bias, options);
  const Index words = layer.forward.width();
  const Index chunks = options.chunks_for(ctx, x.rows(), words);
  const Floats results = ctx.scratch(x.rows(), SoftmaxLoss::kColumns);
  const Index unit = options.divergences ? 2 : 1;  // No chunk ends between twins.
  const Index units = x.rows() / unit;
  const Floats buffer =
      ctx.scratch(ceil_div(units, chunks) * unit, round_up(words, 16)).columns(0, words);

  ctx.run_loss([=, learns = ctx.is_training(), loss_scale = ctx.loss_scale](Backend& backend) {
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      const Index first = units * chunk / chunks * unit;
      const Index rows = units * (chunk + 1) / chunks * unit - first;
      const SoftmaxLoss loss{.logits = buffer.slice(0, rows),
                             .targets = targets.slice(first, rows),
                             .results = results.slice(first, rows),
                             .smoothing = options.label_smoothing,
                             .wants_gradient = learns,
                             .loss_scale = loss_scale,
                             .shares = options.candidates.shares,
                             .weight = options.weight / float(unit)};
      run_chunk(backend, layer, x.slice(first, rows),
                {loss, options.consistency, options.divergences.slice(first, rows)},
                options.noise_keys.slice(first, rows), options.gradient_threshold);
    }
  });
  return results;
}

}  // namespace onmt
