#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "onmt/base/random.h"

namespace onmt {

// The words that one update's softmax looks at, in place of the whole vocabulary.
struct Candidates {
  std::vector<std::int32_t> ids;  // Ascending.
  std::vector<Index> counts;      // How many words each stands for. They sum to the vocabulary.

  // All of `needed`, which ascends, and others up to `wanted` in all; more if that would leave the
  // others fewer than the needed ones. The rest of the vocabulary is cut into stretches, and one
  // word is drawn from each. They lengthen geometrically, since rare words come last.
  static Candidates draw(std::span<const std::int32_t> needed, Index vocabulary, Index wanted,
                         Random random);

  // Rounded, so that recorded steps meet few shapes.
  static Index count_for(Index needed, Index wanted) {
    return 2 * needed <= wanted ? wanted : round_up(2 * needed, 256);
  }
};

}  // namespace onmt
