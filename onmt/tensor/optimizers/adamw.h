// AdamW: Adam, with a weight decay that does not pass through the moments.
#pragma once

#include "onmt/tensor/optimizers/adam.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kAdamW{5};

template <>
struct Rule<kAdamW> {
  static constexpr Traits kTraits{.flag = "adamw",
                                  .name = "AdamW",
                                  .keeps_mean = true,
                                  .keeps_variance = true,
                                  .reads_betas = true,
                                  .reads_weight_decay = true};

  ONMT_SHARED static float direction(const UpdateSettings& s, float g, Weight& w) {
    return Rule<kAdam>::direction(s, g, w) + s.weight_decay * w.value;
  }
};

}  // namespace onmt::optimizers
