#pragma once

#include <span>

#include "onmt/base/random.h"

namespace onmt {

// Samples one word from a model's prediction, with temperature, top-k and top-p.
struct TokenSampling {
  double temperature = 1;  // 0 takes the likeliest.
  Index top_k = 0;         // If above 0, keeps only that many likeliest words.
  double top_p = 0;        // If above 0, keeps the fewest words with that total probability.

  // Returns an index into `logits`, or -1 if no logit is finite.
  Index operator()(std::span<const float> logits, Random& random) const;
};

}  // namespace onmt
