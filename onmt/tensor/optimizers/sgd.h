// Stochastic gradient descent.
#pragma once

#include "onmt/tensor/optimizers/rule.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kSgd{0};

template <>
struct Rule<kSgd> {
  static constexpr Traits kTraits{
      .flag = "sgd", .name = "SGD", .default_rate = 1, .ignores_zeros = true};

  ONMT_SHARED static float direction(const UpdateSettings&, float g, Weight&) { return g; }
};

}  // namespace onmt::optimizers
