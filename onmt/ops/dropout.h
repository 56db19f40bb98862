#pragma once

#include <string_view>

#include "onmt/autograd/context.h"

namespace onmt {

// Inverted dropout at one place in a model. It does nothing outside training.
class DropoutSite {
 public:
  // Sites of different names draw independently.
  DropoutSite(std::string_view name, double rate);

  // `keys` names each row's token in this update; equal keys drop the same columns.
  Var operator()(Context& ctx, Var x, Ids keys) const;

 private:
  std::uint32_t site_;
  float rate_;
};

}  // namespace onmt
