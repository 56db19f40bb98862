#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// x * transpose(weight)
Var linear(Context& ctx, Var x, const Parameter& weight);

// out = x * transpose(weight) + bias
void linear_into(Context& ctx, Var out, Var x, const Parameter& weight, const Parameter* bias);

// sum += x * transpose(weight), before anything has read `sum`. An absent x adds nothing.
void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight);

}  // namespace onmt
