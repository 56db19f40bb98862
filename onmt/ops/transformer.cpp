#include "onmt/ops/transformer.h"

namespace onmt {

Var layer_norm(Context& ctx, Var x, const Parameter& gain, const Parameter* bias, float epsilon,
               bool is_rms) {
  const Var out = ctx.make(x.rows(), x.cols());
  const LayerNorm args{.input = x.value,
                       .gain = gain.value(),
                       .bias = bias != nullptr ? bias->value() : Floats{},
                       .output = out.value,
                       .statistics = ctx.scratch(x.rows(), 2),
                       .epsilon = epsilon,
                       .is_rms = is_rms,
                       .output_grad = out.grad,
                       .input_grad = x.grad,
                       .gain_grad = ctx.gradient_of(gain),
                       .bias_grad = bias != nullptr ? ctx.gradient_of(*bias) : Floats{}};
  ctx.backend().layer_norm(args);
  ctx.observe(gain.name(), out.value);
  ctx.on_backward([args](Backend& backend) { backend.layer_norm_backward(args); });
  return out;
}

void rotate(Context& ctx, Var x, Floats sin_cos, Ids steps) {
  ctx.backend().rotate({x.value, sin_cos, steps});
  ctx.on_backward(
      [=](Backend& backend) { backend.rotate({x.grad, sin_cos, steps, /*is_inverse=*/true}); });
}

Var attend_with_heads(Context& ctx, Var queries, Var keys_and_values, const HeadOptions& options) {
  const Index size = queries.cols();
  require(keys_and_values.cols() == 2 * size && size % options.heads == 0,
          "queries of {} do not fit their keys or heads", size);
  const Var keys = keys_and_values.columns(0, size);
  const Var values = keys_and_values.columns(size, size);
  const Var output = ctx.make(queries.rows(), size);
  if (ctx.backend().mode().wants_padding()) clear(ctx.backend(), output.value);
  const Var bias = options.score_bias;
  const MultiHeadAttention args{
      .queries = queries.value,
      .keys = keys.value.words(),
      .values = values.value.words(),
      .query_rows = options.query_rows,
      .key_rows = options.key_rows,
      .heads = options.heads,
      .is_causal = options.is_causal,
      .output = output.value,
      .log_sum_exp = ctx.scratch(queries.rows(), options.heads),
      .mean_weights = options.mean_weights,
      .noise_keys = options.noise_keys,
      .site = options.dropout.site(),
      .rate = options.dropout.rate(ctx),
      .output_grad = output.grad,
      .queries_grad = queries.grad,
      .keys_grad = keys.grad,
      .values_grad = values.grad,
      .score_scale = options.score_scale,
      .score_bias = bias.value,
      .score_bias_grads =
          bias ? ctx.make_gradient(options.query_rows.rows, bias.value.size()) : Floats{},
      .has_bf16_memory = keys.value.type == DType::bfloat16};
  ctx.backend().head_attention(args);
  ctx.observe("attention", output.value);
  ctx.on_backward([args, bias](Backend& backend) {
    backend.head_attention_backward(args);
    if (bias)
      backend.sum_rows({args.score_bias_grads, {bias.grad.floats().data, 1, bias.grad.size()}});
  });
  return output;
}

}  // namespace onmt
