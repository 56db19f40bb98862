#include "onmt/ops/linear.h"

#include "onmt/ops/activation.h"
#include "onmt/ops/mixed_precision.h"

namespace onmt {
namespace {

void product_into(Context& ctx, Var out, Var x, const Parameter& weight, const Parameter* bias,
                  bool accumulate, bool applies_relu = false) {
  require(x.cols() == weight.cols() && out.cols() == weight.rows() && out.rows() == x.rows(),
          "{} cannot take [{}, {}] to [{}, {}]", weight.name(), x.rows(), x.cols(), out.rows(),
          out.cols());
  ctx.backend().gemm({.a = x.value,
                      .weight = weight.packed(ctx.backend()),
                      .bias = bias != nullptr ? bias->value() : Floats{},
                      .out = out.value,
                      .accumulate = accumulate,
                      .applies_relu = applies_relu});
  ctx.observe(weight.name(), out.value);

  ctx.defer_gradient(weight, bias, {.input = x.value, .output_grad = out.grad});
  if (!x.grad) return;
  ctx.on_backward([x, out, &weight](Backend& backend) {
    backend.gemm({.a = out.grad,
                  .weight = weight.packed_for_backward(backend),
                  .out = x.grad,
                  .accumulate = true});
  });
}

void add_adapter(Context& ctx, Var sum, Var x, const Adapter& adapter) {
  if (adapter.down == nullptr) return;
  const Var low = linear(ctx, x, *adapter.down);
  for (Index i = 0; const Parameter* up : adapter.ups) {
    add_linear(ctx, sum.columns(i * up->rows(), up->rows()),
               low.columns(i * up->cols(), up->cols()), *up);
    ++i;
  }
}

}  // namespace

Var linear(Context& ctx, Var x, const Parameter& weight, const Parameter* bias,
           const Epilogue& epilogue, const Adapter& adapter) {
  if (mixed::is_bf16(x)) return mixed::linear(ctx, x, weight, bias, epilogue, adapter);
  const auto& [activation, gate, dropout, noise_keys, residual] = epilogue;
  const bool only_adds = residual && !activation && !gate;
  if (!ctx.is_training() && only_adds) {
    product_into(ctx, residual, x, weight, bias, /*accumulate=*/true);
    add_adapter(ctx, residual, x, adapter);
    return residual;
  }
  const bool applies_relu = activation == Activation::Function::relu && adapter.down == nullptr;
  Var y =
      only_adds ? ctx.make_overwritten(x.rows(), weight.rows()) : ctx.make(x.rows(), weight.rows());
  product_into(ctx, y, x, weight, bias, /*accumulate=*/false, applies_relu);
  add_adapter(ctx, y, x, adapter);
  if (activation) y = activate(ctx, y, *activation, /*is_applied=*/applies_relu);
  if (gate) y = multiply(ctx, y, gate);
  if (residual) return add_residual(ctx, residual, y, dropout, noise_keys);
  // ReLU's derivative needs only the signs of the values that dropout keeps.
  return activation == Activation::Function::relu || gate ? dropout.in_place(ctx, y, noise_keys)
                                                          : dropout(ctx, y, noise_keys);
}

void linear_into(Context& ctx, Var out, Var x, const Parameter& weight, const Parameter* bias) {
  product_into(ctx, out, x, weight, bias, false);
}

void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight) {
  if (x) product_into(ctx, sum, x, weight, nullptr, true);
}

Var linear_transposed(Context& ctx, Var x, const Parameter& weight) {
  const Var out = ctx.make(x.rows(), weight.cols());
  ctx.backend().gemm(
      {.a = x.value, .weight = weight.packed_untransposed(ctx.backend()), .out = out.value});
  ctx.defer_gradient(weight, nullptr, {.input = out.grad, .output_grad = x.value});
  if (x.grad)
    ctx.on_backward([x, out, &weight](Backend& backend) {
      backend.gemm(
          {.a = out.grad, .weight = weight.packed(backend), .out = x.grad, .accumulate = true});
    });
  return out;
}

JoinedWeights::JoinedWeights(Context& ctx, const Parameter& left, const Parameter& right,
                             const Parameter* bias)
    : left_(left),
      right_(right),
      bias_(bias),
      joined_(ctx.scratch(left.rows(), left.cols() + right.cols())) {
  require(ctx.backend().packed_bytes({joined_}) == 0, "joined weights are not packed");
  ctx.backend().move_rows({.from = left.value(), .to = joined_.columns(0, left.cols())});
  ctx.backend().move_rows(
      {.from = right.value(), .to = joined_.columns(left.cols(), right.cols())});
}

void JoinedWeights::multiply(Context& ctx, Var out, Var x, bool accumulate) const {
  ctx.backend().gemm(
      {x.value, {joined_}, bias_ != nullptr ? bias_->value() : Floats{}, out.value, accumulate});
  ctx.observe(left_.name(), out.value);
  ctx.defer_gradient(left_, bias_, {x.value.columns(0, left_.cols()), out.grad});
  ctx.defer_gradient(right_, nullptr, {x.value.columns(left_.cols(), right_.cols()), out.grad});
  ctx.on_backward([back = Gemm{out.grad, {joined_, /*is_backward=*/true}, {}, x.grad, true}](
                      Backend& backend) { backend.gemm(back); });
}

}  // namespace onmt
