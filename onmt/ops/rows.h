// Ops that copy, add and rearrange rows and columns.
#pragma once

#include <span>

#include "onmt/autograd/context.h"

namespace onmt {

// out[r] = x[rows[r]], or zeros for kNoRow. In training no row may be taken twice.
Var gather(Context& ctx, Var x, Ids rows);

Var scaled(Context& ctx, Var x, float factor);
// Nothing else may read x.
void scale_in_place(Context& ctx, Var x, float factor);
Var add(Context& ctx, Var a, Var b);

// Joins the parts' columns.
Var concatenate(Context& ctx, std::span<const Var> parts);

// The next three ops write to `out`, which no op may have read yet.
void copy_into(Context& ctx, Var out, Var x);
// out[rows[r]] += x[r], or without a list row by row.
void add_into(Context& ctx, Var out, Var x, Ids rows = {});
void fill_rows(Context& ctx, Var out, const Parameter& row);

}  // namespace onmt
