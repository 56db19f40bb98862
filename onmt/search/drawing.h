#pragma once

#include <span>

#include "onmt/base/random.h"

namespace onmt {

// How a word is drawn from a model's prediction.
struct Drawing {
  double temperature = 1;  // 0 takes the likeliest.
  Index top_k = 0;         // Above 0: only of that many likeliest words.
  double top_p = 0;        // Above 0: only of the fewest that together are that likely.

  // An index into `logits`, where minus infinity rules a word out. -1 if all are.
  Index operator()(std::span<const float> logits, Random& random) const;
};

}  // namespace onmt
