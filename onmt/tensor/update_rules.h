// All optimisers, for host and device. Including one here registers it.
#pragma once

#include <array>
#include <utility>

#include "onmt/tensor/optimizers/adadelta.h"
#include "onmt/tensor/optimizers/adagrad.h"
#include "onmt/tensor/optimizers/adam.h"
#include "onmt/tensor/optimizers/adamw.h"
#include "onmt/tensor/optimizers/muon.h"
#include "onmt/tensor/optimizers/nadam.h"
#include "onmt/tensor/optimizers/rmsprop.h"
#include "onmt/tensor/optimizers/sgd.h"

namespace onmt::optimizers {

template <int kNumber>
concept IsDefined = requires { Rule<UpdateRule(kNumber)>::kTraits; };

template <int kNumber = 0>
constexpr int count_rules() {
  if constexpr (IsDefined<kNumber>) {
    return count_rules<kNumber + 1>();
  } else {
    static_assert(!IsDefined<kNumber + 1>, "Optimisers are numbered from 0, without a gap.");
    return kNumber;
  }
}

inline constexpr int kCount = count_rules();

template <int... kNumbers>
constexpr auto traits_of_each(std::integer_sequence<int, kNumbers...>) {
  return std::array{Rule<UpdateRule(kNumbers)>::kTraits...};
}

inline constexpr auto kAll = traits_of_each(std::make_integer_sequence<int, kCount>());

inline const Traits& traits_of(UpdateRule rule) { return kAll.at(int(rule)); }

// Updates column `col` of a row and of its moments.
template <UpdateRule kRule>
[[gnu::always_inline]] ONMT_SHARED inline void apply(const UpdateSettings& s, float gradient,
                                                     float* values, float* means, float* variances,
                                                     Index col) {
  constexpr bool kKeepsMean = Rule<kRule>::kTraits.keeps_mean;
  constexpr bool kKeepsVariance = Rule<kRule>::kTraits.keeps_variance;
  Weight w{values[col], kKeepsMean ? means[col] : 0, kKeepsVariance ? variances[col] : 0};
  values[col] -= s.rate * Rule<kRule>::direction(s, gradient, w);
  if (kKeepsMean) means[col] = w.mean;
  if (kKeepsVariance) variances[col] = w.variance;
}

}  // namespace onmt::optimizers
