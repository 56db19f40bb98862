#include "onmt/ops/rows.h"

namespace onmt {
namespace {

void move(Context& ctx, Var out, Var x, Ids rows, bool accumulate) {
  require(out.cols() == x.cols() && out.rows() == (rows ? rows.rows : x.rows()),
          "[{}, {}] does not fit [{}, {}]", x.rows(), x.cols(), out.rows(), out.cols());
  ctx.backend().move_rows(
      {.from = x.value, .from_rows = rows, .to = out.value, .accumulate = accumulate});
  ctx.on_backward([=](Backend& backend) {
    backend.move_rows({.from = out.grad, .to = x.grad, .to_rows = rows, .accumulate = true});
  });
}

}  // namespace

Var gather(Context& ctx, Var x, Ids rows) {
  const Var out = ctx.make(rows.rows, x.cols());
  move(ctx, out, x, rows, false);
  return out;
}

Var add(Context& ctx, Var a, Var b) {
  const Var out = ctx.make(a.rows(), a.cols());
  move(ctx, out, a, {}, false);
  move(ctx, out, b, {}, true);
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

void copy_into(Context& ctx, Var out, Var x) { move(ctx, out, x, {}, false); }

}  // namespace onmt
