#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// Overwrites x, which nothing else may read, and returns it.
inline Var tanh_in_place(Context& ctx, Var x) {
  ctx.backend().tanh({.values = x.value});
  ctx.on_backward([x](Backend& backend) { backend.tanh_backward({x.value, x.grad}); });
  return x;
}

}  // namespace onmt
