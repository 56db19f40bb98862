// Muon (Jordan et al., 2024). This is its part that goes element by element; onmt/train/muon.h has
// the rest. Whatever is not a hidden matrix gets AdamW.
#pragma once

#include "onmt/tensor/optimizers/adamw.h"

namespace onmt::optimizers {

inline constexpr UpdateRule kMuon{7};

template <>
struct Rule<kMuon> {
  static constexpr float kMomentum = 0.95F;
  static constexpr Traits kTraits{.flag = "muon",
                                  .name = "Muon",
                                  .keeps_mean = true,
                                  .keeps_variance = true,
                                  .reads_betas = true,
                                  .reads_weight_decay = true};

  ONMT_SHARED static float direction(const UpdateSettings& s, float g, Weight& w) {
    if (s.stage == UpdateSettings::Stage::whole) return Rule<kAdamW>::direction(s, g, w);
    if (s.stage == UpdateSettings::Stage::step) return g + s.weight_decay * w.value;
    w.mean = kMomentum * w.mean + g;
    return g + kMomentum * w.mean;
  }
};

}  // namespace onmt::optimizers
