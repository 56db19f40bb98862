#pragma once

#include <string_view>

#include "onmt/autograd/context.h"

namespace onmt {

// Inverted dropout at one place in a model. It does nothing outside training.
class DropoutSite {
 public:
  DropoutSite() = default;
  // Sites of different names draw independently.
  DropoutSite(std::string_view name, double rate);

  // `keys` names each row's token in this update; equal keys drop the same columns.
  Var operator()(Context& ctx, Var x, Ids keys) const;

  // For ops that apply it themselves.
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
