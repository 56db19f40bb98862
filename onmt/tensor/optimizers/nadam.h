// Nadam: Adam, with Nesterov's momentum, which looks one update ahead.
#pragma once

#include "onmt/tensor/optimizers/adam.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kNadam{6};

template <>
struct Rule<kNadam> {
  static constexpr Traits kTraits{.flag = "nadam",
                                  .name = "Nadam",
                                  .keeps_mean = true,
                                  .keeps_variance = true,
                                  .reads_betas = true};

  ONMT_SHARED static float direction(const UpdateSettings& s, float g, Weight& w) {
    Rule<kAdam>::advance(s, g, w);
    return Rule<kAdam>::normalized(s, s.beta1 * w.mean + (1 - s.beta1) * g, w);
  }
};

}  // namespace onmt::optimizers
