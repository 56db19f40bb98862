#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// No other op may read x: the result reuses x's gradient, and x's value too where possible.
// With `is_applied`, the product that made x has applied the function, and only backward is left.
inline Var activate(Context& ctx, Var x, Activation::Function function, bool is_applied = false) {
  Activation args{function, x.value, x.value, x.grad};
  if (ctx.is_training() && !args.works_in_place()) args.output = ctx.scratch(x.rows(), x.cols());
  if (!is_applied) ctx.backend().activate(args);
  ctx.on_backward([args](Backend& backend) { backend.activate_backward(args); });
  return {args.output, x.grad};
}

// a * b, element by element.
inline Var multiply(Context& ctx, Var a, Var b) {
  const Var out = ctx.make(a.rows(), a.cols());
  ctx.backend().multiply({a.value, b.value, out.value});
  ctx.on_backward([=](Backend& backend) {
    backend.multiply({out.grad, b.value, a.grad, /*accumulate=*/true});
    backend.multiply({out.grad, a.value, b.grad, /*accumulate=*/true});
  });
  return out;
}

}  // namespace onmt
