// What an optimiser states about itself. Its kernels, its value of -optim, its defaults and its
// moments all follow from that.
#pragma once

#include <cmath>

#include "onmt/tensor/kernels.h"

namespace onmt::optimizers {

struct Traits {
  const char* flag;  // After -optim.
  const char* name;  // In the log.
  double default_rate = 0.001;
  float epsilon = 1e-8F;
  bool keeps_mean = false;
  bool keeps_variance = false;
  bool ignores_zeros = false;  // A zero gradient changes nothing, so lazy updates are exact.
  // The options that have an effect. -rho arrives as beta2.
  bool reads_betas = false;
  bool reads_rho = false;
  bool reads_weight_decay = false;
};

// A weight, and those moments that its rule keeps. They start at zero.
struct Weight {
  float value;
  float mean;
  float variance;
};

// Each optimiser specialises this for the next free number. Beside its `kTraits` it has a
// `direction`, which advances the moments and returns what the learning rate multiplies.
template <UpdateRule>
struct Rule;

}  // namespace onmt::optimizers
