// Scalar formulas that every back end must agree on, written once for host and device.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "onmt/tensor/kernels.h"

namespace onmt::formulas {

// A 32-bit hash with the constants of Wellons's "lowbias32".
inline constexpr std::uint32_t kMix1 = 0x7FEB352D;
inline constexpr std::uint32_t kMix2 = 0x846CA68B;
inline constexpr std::uint32_t kColumnStep = 0x9E3779B9;

ONMT_SHARED inline std::uint32_t mix(std::uint32_t x) {
  x = (x ^ (x >> 16)) * kMix1;
  x = (x ^ (x >> 15)) * kMix2;
  return x ^ (x >> 16);
}

// Dropout is counter-based: an element's mask depends on its token, its dropout site and its
// column, and not on the device, the batch's layout or earlier draws.
ONMT_SHARED inline std::uint32_t dropout_seed(const Dropout& d, Index row) {
  return mix(std::uint32_t(d.keys[row]) ^ d.site);
}

// An element is dropped if its 24 random bits are below this threshold.
ONMT_SHARED inline std::int32_t dropout_threshold(float rate) {
  return std::int32_t(rate * 0x1p24F);
}

ONMT_SHARED inline std::int32_t random_24_bits(std::uint32_t seed, Index col) {
  return std::int32_t(mix(seed + std::uint32_t(col) * kColumnStep) >> 8);
}

ONMT_SHARED inline bool dropout_keeps(const Dropout& d, Index row, Index col) {
  return random_24_bits(dropout_seed(d, row), col) >= dropout_threshold(d.rate);
}

ONMT_SHARED inline std::uint32_t sampling_seed(const SampledLoss& s, Index row) {
  return mix(std::uint32_t(s.keys[row]) ^ kMix1);
}

ONMT_SHARED inline float sampling_threshold(const SampledLoss& s) {
  return s.threshold * s.loss.gradient_scale();
}

// A gradient at or above the threshold stays. A smaller one is raised to the threshold with the
// probability that keeps its mean, and is otherwise dropped. A row's magnitudes sum to at most 2,
// so few remain.
ONMT_SHARED inline float sampled(float gradient, float threshold, std::int32_t random_bits) {
  const bool stays = fabsf(gradient) > float(random_bits) * (threshold * 0x1p-24F);
  return stays ? copysignf(fmaxf(fabsf(gradient), threshold), gradient) : 0.F;
}

ONMT_SHARED inline float sigmoid(float x) { return 1 / (1 + expf(-x)); }
ONMT_SHARED inline float relu(float x) { return x < 0 ? 0.F : x; }  // Unlike fmaxf, it keeps NaN.

// GELU's tanh approximation is x * sigmoid(x * (kGeluLinear + kGeluCubic * x^2)).
inline constexpr float kGeluLinear = 1.5957691216F;
inline constexpr float kGeluCubic = 0.044715F * kGeluLinear;

// NaN fails every comparison.
ONMT_SHARED inline bool is_finite(float x) { return fabsf(x) <= FLT_MAX; }

// The factor that unscales the stored gradient and clips its norm.
ONMT_SHARED inline float gradient_factor(const Update& u) {
  const UpdateSettings& s = u.settings;
  const float scale = u.loss_scale ? s.gradient_scale / u.loss_scale[0] : s.gradient_scale;
  const float norm = sqrtf(u.squared_norm[0]) * scale;
  return s.max_norm > 0 && norm > s.max_norm ? scale * s.max_norm / norm : scale;
}

ONMT_SHARED inline void adapt_loss_scale(const AdaptLossScale& a) {
  constexpr float kMin = 1.F / 1024;
  constexpr float kMax = 32768;  // A logit's gradient reaches 1, and fp16 ends at 65504.
  constexpr float kPatience = 1000;
  float& scale = a.state(0, 0);
  float& stable_updates = a.state(0, 1);
  const bool has_overflowed = !is_finite(a.squared_norm[0]);
  ++stable_updates;
  if (!has_overflowed && stable_updates < kPatience) return;
  scale = has_overflowed ? fmaxf(scale / 2, kMin) : fminf(scale * 2, kMax);
  stable_updates = 0;
}

struct UpdatedRow {
  Index values;
  Index gradient;  // kNoRow if the row's gradient is zero.
};

// The i-th of the u.count() rows that an update visits.
ONMT_SHARED inline UpdatedRow updated_row(const Update& u, Index i) {
  if (!u.gradient_rows) return {i, i};
  if (!u.visits_every_row()) return {u.gradient_rows[i], i};
  Index low = 0;
  for (Index high = u.gradient_rows.rows; low < high;) {
    const Index middle = (low + high) / 2;
    if (u.gradient_rows[middle] < i)
      low = middle + 1;
    else
      high = middle;
  }
  return {i, low < u.gradient_rows.rows && u.gradient_rows[low] == i ? low : kNoRow};
}

}  // namespace onmt::formulas
