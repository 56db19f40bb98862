#include "onmt/ops/linear.h"

namespace onmt {
namespace {

void multiply(Context& ctx, Var out, Var x, const Parameter& weight, const Parameter* bias,
              bool accumulate) {
  require(x.cols() == weight.cols() && out.cols() == weight.rows() && out.rows() == x.rows(),
          "{} cannot take [{}, {}] to [{}, {}]", weight.name(), x.rows(), x.cols(), out.rows(),
          out.cols());
  ctx.backend().gemm({.a = x.value,
                      .weight = weight.packed(ctx.backend()),
                      .bias = bias != nullptr ? bias->value() : Tensor{},
                      .out = out.value,
                      .accumulate = accumulate});
  ctx.show(weight.name(), out.value);

  ctx.defer_gradient(weight, bias, {.input = x.value, .output_grad = out.grad});
  if (!x.grad) return;
  ctx.on_backward([x, out, &weight](Backend& backend) {
    backend.gemm({.a = out.grad,
                  .weight = weight.packed_for_backward(backend),
                  .out = x.grad,
                  .accumulate = true});
  });
}

}  // namespace

Var linear(Context& ctx, Var x, const Parameter& weight) {
  const Var out = ctx.make(x.rows(), weight.rows());
  linear_into(ctx, out, x, weight, nullptr);
  return out;
}

void linear_into(Context& ctx, Var out, Var x, const Parameter& weight, const Parameter* bias) {
  multiply(ctx, out, x, weight, bias, false);
}

void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight) {
  if (x) multiply(ctx, sum, x, weight, nullptr, true);
}

}  // namespace onmt
