#include "onmt/ops/mixed_precision.h"

namespace onmt::mixed {
namespace {

Product forward_product(Var x, const Parameter& weight, const Parameter* bias, Tensor out) {
  Product product{.a = x.value, .b = weight.bf16(), .transposes_b = true, .out = out};
  if (bias != nullptr)
    product.bias = out.type == DType::float32 ? Tensor(bias->value()) : bias->bf16();
  return product;
}

// Of a frozen weight, only the new rows learn.
void product_backward(Context& ctx, Var x, const Parameter& weight, Tensor out_grad) {
  Backend& backend = ctx.backend();
  backend.product({.a = out_grad,
                   .b = weight.bf16(),
                   .out = x.grad,
                   .accumulate = ctx.must_accumulate(x.grad)});
  const Parameter* trained = weight.is_frozen() ? weight.new_rows() : &weight;
  if (trained == nullptr) return;
  backend.product({.a = out_grad.columns(out_grad.cols - trained->rows(), trained->rows()),
                   .b = x.value,
                   .transposes_a = true,
                   .out = trained->grad(),
                   .accumulate = true});
}

void multiply(Context& ctx, const Product& product, Var x, const Parameter& weight,
              Tensor out_grad) {
  ctx.backend().product(product);
  ctx.on_backward([=, &ctx, &weight](Backend&) { product_backward(ctx, x, weight, out_grad); });
}

void add_adapter(Context& ctx, Var sum, Var x, const Adapter& adapter) {
  if (adapter.down == nullptr) return;
  const Var low = ctx.make_bf16(x.rows(), adapter.down->rows());
  multiply(ctx, forward_product(x, *adapter.down, nullptr, low.value), x, *adapter.down, low.grad);
  for (Index i = 0; const Parameter* up : adapter.ups) {
    const Var from = low.columns(i * up->cols(), up->cols());
    const Var to = sum.columns(i++ * up->rows(), up->rows());
    Product product = forward_product(from, *up, nullptr, to.value);
    product.accumulate = true;
    multiply(ctx, product, from, *up, to.grad);
  }
}

bool learns(const Context& ctx, const Parameter* p) {
  return ctx.is_training() && p != nullptr && !p->is_frozen();
}

Floats partial_sums_for(Context& ctx, const Parameter* bias, Tensor grad) {
  return learns(ctx, bias) ? ctx.scratch(Pointwise::parts_for(grad.rows, grad.cols), grad.cols)
                           : Floats{};
}

// Runs the backward kernel, if it has anything to write.
void pointwise_backward(Context& ctx, const Pointwise& args, const Parameter* bias) {
  if (args.from_grad || args.partial_sums) ctx.backend().pointwise_backward(args);
  if (args.partial_sums) ctx.defer_sum({args.partial_sums.columns(0, bias->cols()), bias->grad()});
}

}  // namespace

bool can_round(const Context& ctx, Var x) {
  return ctx.backend().mode().uses_bf16_layers && fits_vectors(x.value);
}

Var as_bf16(Context& ctx, Var x) {
  if (is_bf16(x)) return x;
  if (x.bf16_copy) return {x.bf16_copy, x.grad};
  const Tensor rounded = ctx.bf16_scratch(x.rows(), x.cols());
  ctx.backend().pointwise({.from = x.value, .to = rounded});
  return {rounded, x.grad};
}

void linear_into(Context& ctx, Tensor out, Var x, const Parameter& weight, const Parameter& bias) {
  ctx.backend().product(forward_product(x, weight, &bias, out));
}

Var linear(Context& ctx, Var x, const Parameter& weight, const Parameter* bias,
           const Epilogue& epilogue, const Adapter& adapter) {
  const auto& [activation, gate, dropout, noise_keys, residual] = epilogue;
  const bool is_relu = activation == Activation::Function::relu;
  const bool only_adds = residual && !activation && !gate;
  const Index rows = x.rows(), cols = weight.rows();

  Var y = {residual.value};
  if (!only_adds) {
    y = ctx.make_bf16(rows, cols);
  } else if (ctx.is_training()) {
    y.grad = y.value = ctx.bf16_scratch(rows, cols);  // Backward does not need the value.
  }
  Product product = forward_product(x, weight, bias, y.value);
  product.accumulate = only_adds && !ctx.is_training();
  product.applies_relu = is_relu && adapter.down == nullptr;
  multiply(ctx, product, x, weight, y.grad);
  add_adapter(ctx, y, x, adapter);
  if (product.accumulate) return y;

  Var out = y;
  if (residual)
    out = {ctx.scratch(rows, cols), residual.grad};
  else if (ctx.is_training() && (gate || (activation && !is_relu)))
    out.value = ctx.bf16_scratch(rows, cols);
  const bool has_more = residual || gate || dropout.rate(ctx) > 0;
  const Pointwise args{
      .from = y.value,
      .to = out.value,
      .has_function = activation.has_value(),
      .function = activation.value_or(Activation::Function::relu),
      .gate = gate.value,
      .dropout = {.keys = noise_keys, .site = dropout.site(), .rate = dropout.rate(ctx)},
      .residual = residual.value,
      .to_grad = out.grad,
      .from_grad = has_more || activation ? y.grad : Tensor{},
      .gate_grad = gate.grad,
      .partial_sums = partial_sums_for(ctx, bias, y.grad)};
  if (has_more || (activation && !product.applies_relu)) ctx.backend().pointwise(args);
  if (residual) ctx.observe(weight.name(), out.value);
  ctx.on_backward([=, &ctx](Backend&) { pointwise_backward(ctx, args, bias); });
  return out;
}

Var layer_norm(Context& ctx, LayerNorm args, const Parameter& gain, const Parameter* bias,
               bool keeps_fp32) {
  const Index rows = args.input.rows, cols = args.input.cols;
  Var out = keeps_fp32 ? ctx.make(rows, cols) : ctx.make_bf16(rows, cols);
  if (keeps_fp32) {
    args.output = out.value;
    out.bf16_copy = ctx.bf16_scratch(rows, cols);
  }
  const MixedNorm norm{
      args, keeps_fp32 ? out.bf16_copy : out.value, out.grad,
      ctx.is_training() ? ctx.scratch(MixedNorm::parts_for(rows), 2 * cols) : Floats{}};
  ctx.backend().mixed_norm(norm);
  ctx.on_backward([=, &ctx, &gain](Backend& backend) {
    backend.mixed_norm_backward(norm);
    if (learns(ctx, &gain)) ctx.defer_sum({norm.partial_sums.columns(0, cols), gain.grad()});
    if (learns(ctx, bias)) ctx.defer_sum({norm.partial_sums.columns(cols, cols), bias->grad()});
  });
  return out;
}

// Scores that users see come from fp32 logits.
Floats softmax_loss(Context& ctx, Var x, const Parameter& weight, const Parameter& bias,
                    Ids targets, const LossOptions& options) {
  const Index words = weight.rows(), padded = round_up(words, kVectorCols);
  const Index chunks = options.chunks_for(ctx, x.rows(), words);
  const Index most_rows = ceil_div(x.rows(), chunks);
  const Floats results = ctx.scratch(x.rows(), SoftmaxLoss::kColumns);
  const Tensor buffer = ctx.is_training() ? ctx.bf16_scratch(most_rows, padded)
                                          : Tensor(ctx.scratch(most_rows, padded));
  const Product whole = forward_product(x, weight, &bias, buffer);
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    const Index first = x.rows() * chunk / chunks;
    const Index rows = x.rows() * (chunk + 1) / chunks - first;
    const MixedLoss loss{{.logits = {nullptr, rows, words},
                          .targets = targets.slice(first, rows),
                          .results = results.slice(first, rows),
                          .smoothing = options.label_smoothing,
                          .wants_gradient = ctx.is_training(),
                          .weight = options.weight},
                         buffer.slice(0, rows)};
    const Pointwise sums{.to_grad = loss.logits,
                         .partial_sums = partial_sums_for(ctx, &bias, loss.logits)};
    ctx.run_loss([=, &ctx, &weight, &bias, input = x.slice(first, rows)](Backend& backend) {
      Product product = whole;
      product.a = input.value;
      product.out = loss.logits.columns(0, words);
      backend.product(product);
      backend.mixed_loss(loss);
      if (!loss.loss.wants_gradient) return;
      product_backward(ctx, input, weight, product.out);
      pointwise_backward(ctx, sums, &bias);
    });
  }
  return results;
}

}  // namespace onmt::mixed
