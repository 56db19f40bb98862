// Adadelta: scales by the ratio of recent steps to recent gradients. `mean` averages squared steps.
#pragma once

#include "onmt/tensor/optimizers/rule.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kAdadelta{2};

template <>
struct Rule<kAdadelta> {
  static constexpr Traits kTraits{.flag = "adadelta",
                                  .name = "Adadelta",
                                  .default_rate = 1,
                                  .epsilon = 1e-6F,
                                  .keeps_mean = true,
                                  .keeps_variance = true,
                                  .reads_rho = true};

  ONMT_SHARED static float direction(const UpdateSettings& s, float g, Weight& w) {
    w.variance = s.beta2 * w.variance + (1 - s.beta2) * g * g;
    const float step = g * sqrtf((w.mean + s.epsilon) / (w.variance + s.epsilon));
    w.mean = s.beta2 * w.mean + (1 - s.beta2) * step * step;
    return step;
  }
};

}  // namespace onmt::optimizers
