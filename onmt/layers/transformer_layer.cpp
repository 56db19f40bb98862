#include "onmt/layers/transformer_layer.h"

#include "onmt/ops/activation.h"
#include "onmt/ops/linear.h"

namespace onmt {

Var Linear::into(Context& ctx, Var out, Var x) const {
  linear_into(ctx, out, x, weight_, &bias_);
  return out;
}

Var Linear::rectified(Context& ctx, Var x) const {
  const Var out = ctx.make(x.rows(), weight_.rows());
  ctx.backend().gemm({.a = x.value,
                      .weight = weight_.packed(ctx.backend()),
                      .bias = bias_.value(),
                      .out = out.value,
                      .is_rectified = true});
  return out;
}

void Linear::add_to(Context& ctx, Var sum, Var x) const {
  ctx.backend().gemm({.a = x.value,
                      .weight = weight_.packed(ctx.backend()),
                      .bias = bias_.value(),
                      .out = sum.value,
                      .accumulate = true});
}

TransformerLayer::Sublayer::Sublayer(ParameterStore& store, const std::string& name,
                                     const TransformerShape& shape, Index inner_inputs,
                                     Index inner_outputs, double inner_rate)
    : input(store, name + ".input", inner_inputs, shape.size),
      output(store, name + ".output", shape.size, inner_outputs),
      norm(store, name + ".norm", shape.size),
      inner_dropout(name + ".inner", inner_rate),
      dropout(name, shape.dropout) {}

TransformerLayer::TransformerLayer(ParameterStore& store, const std::string& stack, Index number,
                                   const TransformerShape& shape, bool has_source)
    : number_(number),
      shape_(shape),
      self_(store, fmt::format("{}.{}.self", stack, number), shape, 3 * shape.size, shape.size,
            shape.attention_dropout),
      feed_forward_(store, fmt::format("{}.{}.feed_forward", stack, number), shape,
                    shape.feed_forward_size, shape.feed_forward_size, shape.activation_dropout) {
  if (!has_source) return;
  const std::string name = fmt::format("{}.{}.source", stack, number);
  source_.emplace(store, name, shape, shape.size, shape.size, shape.attention_dropout);
  memory_.emplace(store, name + ".memory", 2 * shape.size, shape.size);
}

Var TransformerLayer::residual(Context& ctx, const Sublayer& sublayer, Var x, Ids noise_keys,
                               FunctionRef<Var(Var)> body) const {
  const Var inner = body(shape_.is_pre_norm ? sublayer.norm(ctx, x) : x);
  if (ctx.is_training()) {
    const Var branch = sublayer.output.into(ctx, ctx.make_overwritten(x.rows(), x.cols()), inner);
    x = add_residual(ctx, x, branch, sublayer.dropout, noise_keys);
  } else {
    sublayer.output.add_to(ctx, x, inner);
  }
  return shape_.is_pre_norm ? x : sublayer.norm(ctx, x);
}

Var TransformerLayer::operator()(Context& ctx, Var x, const Positions& positions,
                                 const View& view) const {
  const Index size = shape_.size;
  const Ids noise = view.noise_keys;

  x = residual(ctx, self_, x, noise, [&](Var input) {
    const Var projected = self_.input(ctx, input);  // [tokens, queries + keys + values]
    positions.apply_rotary(ctx, projected.columns(0, 2 * size), view.positions);
    Var memory = projected.columns(size, 2 * size);
    if (view.cache != nullptr) memory = view.cache->append(ctx, number_, memory);
    return attend_with_heads(
        ctx, projected.columns(0, size), memory,
        {shape_.heads, view.query_rows, view.key_rows, view.is_causal, self_.inner_dropout, noise});
  });

  if (source_)
    x = residual(ctx, *source_, x, noise, [&](Var input) {
      return attend_with_heads(ctx, source_->input(ctx, input), view.memory,
                               {shape_.heads, view.rows_by_source, view.memory_table, false,
                                source_->inner_dropout, noise, view.memory_weights});
    });

  return residual(ctx, feed_forward_, x, noise, [&](Var input) {
    if (!ctx.is_training() && shape_.activation == Activation::Function::relu)
      return feed_forward_.input.rectified(ctx, input);
    const Var hidden = feed_forward_.input(ctx, input);
    return feed_forward_.inner_dropout(ctx, activate(ctx, hidden, shape_.activation), noise);
  });
}

}  // namespace onmt
