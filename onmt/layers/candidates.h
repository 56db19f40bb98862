#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "onmt/base/random.h"

namespace onmt {

// Sampled softmax: the words that one update scores, instead of the whole vocabulary.
struct Candidates {
  std::vector<std::int32_t> ids;  // Ascending.
  std::vector<Index>
      counts;  // The words that each id represents. The sum is the vocabulary's size.

  // Takes all of `needed`, which ascends, and samples other words up to a total of count_for(). The
  // rest of the vocabulary is cut into ranges, and one word is drawn from each range. The ranges
  // lengthen geometrically, since rare words come last.
  static Candidates draw(std::span<const std::int32_t> needed, Index vocabulary, Index wanted,
                         Random random);

  // At least twice `needed`, and rounded so that CUDA graphs are recorded for few shapes.
  static Index count_for(Index needed, Index wanted) {
    return 2 * needed <= wanted ? wanted : round_up(2 * needed, 256);
  }
};

}  // namespace onmt
