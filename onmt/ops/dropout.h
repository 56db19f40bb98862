#pragma once

#include <string_view>

#include "onmt/autograd/context.h"

namespace onmt {

// Inverted dropout at one site in a model. It does nothing outside training. A row's mask is a hash
// of the site's name and the row's noise key, a random number that each token gets per update. So a
// mask does not depend on the batch or the worker.
class DropoutSite {
 public:
  DropoutSite() = default;
  DropoutSite(std::string_view name, double rate);

  // `keys` holds each row's noise key. Rows with equal keys lose the same columns.
  Var operator()(Context& ctx, Var x, Ids keys) const;

  // The same, for an x that nothing else reads, in forward or in backward.
  Var in_place(Context& ctx, Var x, Ids keys) const;

  // For ops that fuse dropout into their own kernel.
  std::uint32_t site() const { return site_; }
  float rate(const Context& ctx) const { return ctx.is_training() ? rate_ : 0; }

 private:
  std::uint32_t site_ = 0;
  float rate_ = 0;
};

// stream + dropout(branch). The result shares the stream's gradient, so nothing may read the stream
// afterwards. The branch may be from Context::make_overwritten.
Var add_residual(Context& ctx, Var stream, Var branch, const DropoutSite& dropout = {},
                 Ids keys = {});

}  // namespace onmt
