// Ops that only move numbers about.
#pragma once

#include <span>

#include "onmt/autograd/context.h"

namespace onmt {

// out[r] = x[rows[r]], or zeros for kNoRow. In training no row may be taken twice.
Var gather(Context& ctx, Var x, Ids rows);

Var add(Context& ctx, Var a, Var b);

// Side by side.
Var concatenate(Context& ctx, std::span<const Var> parts);

void copy_into(Context& ctx, Var out, Var x);

}  // namespace onmt
