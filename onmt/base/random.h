// Host randomness that is the same with every standard library, unlike <random>'s distributions.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "onmt/base/index.h"

namespace onmt {

// SplitMix64 (Steele et al., 2014). Streams of one seed are independent, so each epoch or
// parameter gets its own stream and no state needs saving.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + kIncrement) ^ stream)) {}

  std::uint64_t next() {
    state_ += kIncrement;
    return scramble(state_);
  }

  // In [0, limit). The modulo's bias is below limit / 2^64.
  Index below(Index limit) { return Index(next() % std::uint64_t(limit)); }

  // In [low, high).
  float uniform(float low, float high) {
    return low + (high - low) * (float(next() >> 40) * 0x1p-24F);
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9E3779B97F4A7C15;

  static constexpr std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  std::uint64_t state_;
};

}  // namespace onmt
