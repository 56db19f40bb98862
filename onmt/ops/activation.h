#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// Nothing else may read x: the result takes over its gradient's memory, and its own if it can.
inline Var activate(Context& ctx, Var x, Activation::Function function) {
  Activation args{function, x.value, x.value, x.grad};
  if (ctx.is_training() && !args.works_in_place()) args.output = ctx.scratch(x.rows(), x.cols());
  ctx.backend().activate(args);
  ctx.on_backward([args](Backend& backend) { backend.activate_backward(args); });
  return {args.output, x.grad};
}

}  // namespace onmt
