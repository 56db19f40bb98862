#include "onmt/ops/rows.h"

namespace onmt {
namespace {

// `how` gives the row lists and the scale. Backward is the same move in the other direction.
void move(Context& ctx, Var out, Var x, MoveRows how) {
  how.from = x.value;
  how.to = out.value;
  require(out.cols() == x.cols() && how.count() == (how.from_rows ? how.from_rows.rows : x.rows()),
          "[{}, {}] does not fit [{}, {}]", x.rows(), x.cols(), out.rows(), out.cols());
  ctx.backend().move_rows(how);
  if (x.grad)
    ctx.on_backward([back = MoveRows{out.grad, how.to_rows, x.grad, how.from_rows, true,
                                     how.scale}](Backend& backend) { backend.move_rows(back); });
}

}  // namespace

Var gather(Context& ctx, Var x, Ids rows) {
  const Var out = ctx.make(rows.rows, x.cols());
  move(ctx, out, x, {.from_rows = rows});
  return out;
}

Var scaled(Context& ctx, Var x, float factor) {
  const Var out = ctx.make(x.rows(), x.cols());
  move(ctx, out, x, {.scale = factor});
  return out;
}

void scale_in_place(Context& ctx, Var x, float factor) {
  if (factor == 1) return;
  ctx.backend().move_rows({.from = x.value, .to = x.value, .scale = factor});
  if (x.grad)
    ctx.on_backward([=](Backend& backend) {
      backend.move_rows({.from = x.grad, .to = x.grad, .scale = factor});
    });
}

Var add(Context& ctx, Var a, Var b) {
  const Var out = scaled(ctx, a, 1);
  add_into(ctx, out, b);
  return out;
}

Var concatenate(Context& ctx, std::span<const Var> parts) {
  Index cols = 0;
  for (const Var& part : parts) cols += part.cols();
  const Var out = ctx.make(parts[0].rows(), cols);
  Index col = 0;
  for (const Var& part : parts) {
    copy_into(ctx, out.columns(col, part.cols()), part);
    col += part.cols();
  }
  return out;
}

void copy_into(Context& ctx, Var out, Var x) { move(ctx, out, x, {}); }

void add_into(Context& ctx, Var out, Var x, Ids rows) {
  move(ctx, out, x, {.to_rows = rows, .accumulate = true});
}

void fill_rows(Context& ctx, Var out, const Parameter& row) {
  ctx.backend().move_rows(
      {.from = {row.value().data, out.rows(), row.cols(), /*stride=*/0}, .to = out.value});
  if (row.is_frozen()) return;
  ctx.on_backward([out, &row](Backend& backend) { backend.sum_rows({out.grad, row.grad()}); });
}

}  // namespace onmt
