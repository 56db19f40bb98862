// Adam: a moving average of the gradients over the root of a moving average of their squares.
#pragma once

#include "onmt/tensor/optimizers/rule.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kAdam{4};

template <>
struct Rule<kAdam> {
  static constexpr Traits kTraits{.flag = "adam",
                                  .name = "Adam",
                                  .keeps_mean = true,
                                  .keeps_variance = true,
                                  .reads_betas = true};

  ONMT_SHARED static float direction(const UpdateSettings& s, float g, Weight& w) {
    advance(s, g, w);
    return normalized(s, w.mean, w);
  }

  ONMT_SHARED static void advance(const UpdateSettings& s, float g, Weight& w) {
    w.variance = s.beta2 * w.variance + (1 - s.beta2) * g * g;
    w.mean = s.beta1 * w.mean + (1 - s.beta1) * g;
  }

  // Both averages are corrected for having started at zero.
  ONMT_SHARED static float normalized(const UpdateSettings& s, float momentum, const Weight& w) {
    return momentum * s.correction1 / (sqrtf(w.variance * s.correction2) + s.epsilon);
  }
};

}  // namespace onmt::optimizers
