// RMSProp: divides by the root of a moving average of squared gradients.
#pragma once

#include "onmt/tensor/optimizers/rule.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kRmsProp{3};

template <>
struct Rule<kRmsProp> {
  static constexpr Traits kTraits{
      .flag = "rmsprop", .name = "RMSProp", .keeps_variance = true, .reads_rho = true};

  ONMT_SHARED static float direction(const UpdateSettings& s, float g, Weight& w) {
    w.variance = s.beta2 * w.variance + (1 - s.beta2) * g * g;
    return g / (sqrtf(w.variance) + s.epsilon);
  }
};

}  // namespace onmt::optimizers
