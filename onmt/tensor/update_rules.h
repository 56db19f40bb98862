// What each optimiser does to one weight, written once for host and device.
#pragma once

#include <cmath>

#include "onmt/tensor/kernels.h"

namespace onmt::formulas {

ONMT_SHARED constexpr bool keeps_variance(UpdateRule rule) { return rule != UpdateRule::sgd; }

ONMT_SHARED constexpr bool keeps_mean(UpdateRule rule) {
  return keeps_variance(rule) && rule != UpdateRule::adagrad && rule != UpdateRule::rmsprop;
}

// A weight, and those moments that its rule keeps.
struct Weight {
  float value;
  float mean;      // Of the gradients; for Adadelta, of the squared steps.
  float variance;  // Of the squared gradients; for Adagrad, their sum.
};

// What the learning rate multiplies. It advances the moments.
[[gnu::always_inline]] ONMT_SHARED inline float direction(UpdateRule rule, const UpdateSettings& s,
                                                          float g, Weight& w) {
  if (rule == UpdateRule::sgd) return g;
  w.variance = rule == UpdateRule::adagrad ? w.variance + g * g
                                           : s.beta2 * w.variance + (1 - s.beta2) * g * g;
  if (!keeps_mean(rule)) return g / (sqrtf(w.variance) + s.epsilon);

  if (rule == UpdateRule::adadelta) {
    const float step = g * sqrtf((w.mean + s.epsilon) / (w.variance + s.epsilon));
    w.mean = s.beta2 * w.mean + (1 - s.beta2) * step * step;
    return step;
  }

  w.mean = s.beta1 * w.mean + (1 - s.beta1) * g;
  const float momentum = rule == UpdateRule::nadam ? s.beta1 * w.mean + (1 - s.beta1) * g : w.mean;
  const float step = momentum * s.correction1 / (sqrtf(w.variance * s.correction2) + s.epsilon);
  return rule == UpdateRule::adamw ? step + s.weight_decay * w.value : step;
}

// Column `col` of a row and of its moments. With a constant `rule`, no branch remains.
[[gnu::always_inline]] ONMT_SHARED inline void apply(UpdateRule rule, const UpdateSettings& s,
                                                     float gradient, float* values, float* means,
                                                     float* variances, Index col) {
  Weight w{values[col], keeps_mean(rule) ? means[col] : 0,
           keeps_variance(rule) ? variances[col] : 0};
  values[col] -= s.rate * direction(rule, s, gradient, w);
  if (keeps_mean(rule)) means[col] = w.mean;
  if (keeps_variance(rule)) variances[col] = w.variance;
}

}  // namespace onmt::formulas
