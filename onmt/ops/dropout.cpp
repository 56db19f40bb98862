#include "onmt/ops/dropout.h"

#include "onmt/base/checksum.h"

namespace onmt {

DropoutSite::DropoutSite(std::string_view name, double rate)
    : site_(std::uint32_t(Checksum().add(name).value())), rate_(float(rate)) {}

// No mask is stored: backward draws the same one again.
Var DropoutSite::operator()(Context& ctx, Var x, Ids keys) const {
  if (!ctx.is_training() || rate_ == 0) return x;
  require(keys.rows == x.rows(), "{} dropout keys for {} rows", keys.rows, x.rows());
  const Var out = ctx.make(x.rows(), x.cols());
  ctx.backend().dropout({x.value, out.value, keys, site_, rate_});
  if (x.grad)
    ctx.on_backward([x, out, keys, site = site_, rate = rate_](Backend& backend) {
      backend.dropout({out.grad, x.grad, keys, site, rate, /*accumulate=*/true});
    });
  return out;
}

Var DropoutSite::in_place(Context& ctx, Var x, Ids keys) const {
  if (!x.grad || rate_ == 0) return (*this)(ctx, x, keys);
  ctx.backend().dropout({x.value, x.value, keys, site_, rate_});
  ctx.on_backward([back = Dropout{x.grad, x.grad, keys, site_, rate_}](Backend& backend) {
    backend.dropout(back);
  });
  return x;
}

Var add_residual(Context& ctx, Var stream, Var branch, const DropoutSite& dropout, Ids keys) {
  const auto pass = [keys, site = dropout.site(), rate = dropout.rate(ctx)](
                        Backend& backend, Floats from, Floats to, bool accumulate) {
    if (rate > 0) return backend.dropout({from, to, keys, site, rate, accumulate});
    backend.move_rows({.from = from, .to = to, .accumulate = accumulate});
  };
  const Var sum = stream.grad ? Var{ctx.scratch(stream.rows(), stream.cols()), stream.grad}
                              : ctx.make(stream.rows(), stream.cols());
  ctx.backend().move_rows({.from = stream.value, .to = sum.value});
  pass(ctx.backend(), branch.value, sum.value, true);
  ctx.on_backward([=](Backend& backend) {
    pass(backend, sum.grad, branch.grad, branch.grad.data != branch.value.data);
  });
  return sum;
}

}  // namespace onmt
