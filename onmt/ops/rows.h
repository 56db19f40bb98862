// Ops that only move numbers about.
#pragma once

#include <span>

#include "onmt/autograd/context.h"

namespace onmt {

// out[r] = x[rows[r]], or zeros for kNoRow. In training no row may be taken twice.
Var gather(Context& ctx, Var x, Ids rows);

Var scaled(Context& ctx, Var x, float factor);
Var add(Context& ctx, Var a, Var b);

// Side by side.
Var concatenate(Context& ctx, std::span<const Var> parts);

// These write to `out` before anything has read it.
void copy_into(Context& ctx, Var out, Var x);
// out[rows[r]] += x[r], or without a list row by row.
void add_into(Context& ctx, Var out, Var x, Ids rows = {});
void fill_rows(Context& ctx, Var out, const Parameter& row);

}  // namespace onmt
