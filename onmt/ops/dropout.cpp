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
  ctx.on_backward([x, out, keys, site = site_, rate = rate_](Backend& backend) {
    backend.dropout({out.grad, x.grad, keys, site, rate, /*accumulate=*/true});
  });
  return out;
}

}  // namespace onmt
