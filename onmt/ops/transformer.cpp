#include "onmt/ops/transformer.h"
#include "onmt/ops/mixed_precision.h"

namespace onmt {

Var layer_norm(Context& ctx, Var x, const Parameter& gain, const Parameter* bias, float epsilon,
               bool is_rms, NormOutput output) {
  LayerNorm args{.input = x.value,
                 .gain = gain.value(),
                 .bias = bias != nullptr ? bias->value() : Floats{},
                 .statistics = ctx.scratch(x.rows(), 2),
                 .epsilon = epsilon,
                 .is_rms = is_rms,
                 .input_grad = x.grad};
  if (output != NormOutput::fp32)
    return mixed::layer_norm(ctx, args, gain, bias, output == NormOutput::fp32_and_bf16);
  const Var out = ctx.make(x.rows(), x.cols());
  args.output = out.value;
  args.output_grad = out.grad;
  args.gain_grad = ctx.gradient_of(gain);
  if (bias != nullptr) args.bias_grad = ctx.gradient_of(*bias);
  ctx.backend().layer_norm(args);
  ctx.observe(gain.name(), out.value);
  ctx.on_backward([args](Backend& backend) { backend.layer_norm_backward(args); });
  return out;
}

void rotate(Context& ctx, Var x, Floats sin_cos, Ids steps) {
  const auto apply = [=](Backend& backend, Tensor values, bool is_inverse) {
    if (mixed::is_bf16(x)) return backend.mixed_rotate({{{}, sin_cos, steps, is_inverse}, values});
    backend.rotate({values, sin_cos, steps, is_inverse});
  };
  apply(ctx.backend(), x.value, /*is_inverse=*/false);
  ctx.on_backward([=](Backend& backend) { apply(backend, x.grad, /*is_inverse=*/true); });
}

Var ssru(Context& ctx, Var gates, Ids sequences, Floats previous, Floats cells) {
  const Var out = ctx.make(gates.rows(), gates.cols() / 2);
  if (ctx.backend().mode().wants_padding()) clear(ctx.backend(), out.value.floats());
  const Ssru args{.gates = gates.value,
                  .sequences = sequences,
                  .previous = previous,
                  .cells = cells ? cells : ctx.scratch(out.rows(), out.cols()),
                  .hidden = out.value,
                  .hidden_grad = out.grad,
                  .gates_grad = gates.grad};
  ctx.backend().ssru(args);
  ctx.on_backward([args](Backend& backend) { backend.ssru_backward(args); });
  return out;
}

Var attend_with_heads(Context& ctx, Var queries, Var keys_and_values, const HeadOptions& options) {
  const Index size = queries.cols();
  require(keys_and_values.cols() == 2 * size && size % options.heads == 0,
          "queries of {} do not fit their keys or heads", size);
  const Var keys = keys_and_values.columns(0, size);
  const Var values = keys_and_values.columns(size, size);
  const bool is_tiled = mixed::is_bf16(queries);
  const Var output =
      is_tiled ? ctx.make_bf16(queries.rows(), size) : ctx.make(queries.rows(), size);
  if (ctx.backend().mode().wants_padding()) clear(ctx.backend(), output.value.words());
  const Var bias = options.score_bias;
  // The plain kernel's operands. The tiled kernel takes only their shapes from here.
  const auto plain = [&](Tensor t) {
    return is_tiled ? Floats{nullptr, t.rows, t.cols} : t.words();
  };
  const MultiHeadAttention args{
      .queries = plain(queries.value),
      .keys = plain(keys.value),
      .values = plain(values.value),
      .query_rows = options.query_rows,
      .key_rows = options.key_rows,
      .heads = options.heads,
      .is_causal = options.is_causal,
      .output = plain(output.value),
      .log_sum_exp = ctx.scratch(queries.rows(), options.heads),
      .mean_weights = options.mean_weights,
      .noise_keys = options.noise_keys,
      .site = options.dropout.site(),
      .rate = options.dropout.rate(ctx),
      .output_grad = plain(output.grad),
      .queries_grad = plain(queries.grad),
      .keys_grad = plain(keys.grad),
      .values_grad = plain(values.grad),
      .score_scale = options.score_scale,
      .score_bias = bias.value,
      .score_bias_grads =
          bias ? ctx.make_gradient(options.query_rows.rows, bias.value.size()) : Floats{},
      .has_bf16_memory = keys.value.type == DType::bfloat16};
  if (bias)
    ctx.on_backward([terms = args.score_bias_grads, bias](Backend& backend) {
      backend.sum_rows({terms, {bias.grad.floats().data, 1, bias.grad.size()}});
    });
  if (is_tiled) {
    const TiledAttention tiled{args,
                               {queries.value, keys.value, values.value, output.value},
                               {queries.grad, keys.grad, values.grad, output.grad},
                               options.appended};
    ctx.backend().tiled_attention(tiled);
    ctx.on_backward([tiled](Backend& backend) { backend.tiled_attention_backward(tiled); });
  } else {
    ctx.backend().head_attention(args);
    ctx.observe("attention", output.value);
    ctx.on_backward([args](Backend& backend) { backend.head_attention_backward(args); });
  }
  return output;
}

}  // namespace onmt
