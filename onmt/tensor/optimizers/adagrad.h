// Adagrad: divides by the root of the sum of all squared gradients.
#pragma once

#include "onmt/tensor/optimizers/rule.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kAdagrad{1};

template <>
struct Rule<kAdagrad> {
  static constexpr Traits kTraits{.flag = "adagrad",
                                  .name = "Adagrad",
                                  .default_rate = 0.1,
                                  .epsilon = 1e-10F,
                                  .keeps_variance = true,
                                  .ignores_zeros = true};

  ONMT_SHARED static float direction(const UpdateSettings& s, float g, Weight& w) {
    w.variance += g * g;
    return g / (sqrtf(w.variance) + s.epsilon);
  }
};

}  // namespace onmt::optimizers
