// What a dependency tree says about where a word stands to a predicate.
#pragma once

#include <array>
#include <vector>

#include "onmt/base/random.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

struct Tree {
  std::vector<Index> heads;  // The root is its own head.
  std::vector<TokenId> relations;
};

// A copy with mistakes like a parser's: about `rate` of the words hang from a grandparent or a
// sibling, and as many have another word's relation. It is still a tree.
Tree with_mistakes(Tree tree, float rate, Random& random);

inline constexpr Index kDistanceBuckets = 29;
std::int32_t distance_bucket(Index distance);

// An argument is usually a whole subtree that hangs from the predicate or from one of its
// ancestors. So each word is described by the largest such subtree that holds it.
struct PathFeatures {
  static constexpr Index kCount = 3;

  Index top;  // The subtree's head. An ancestor of the predicate is its own.
  // With the steps up from the predicate: the subtree's relation; whether the word starts or ends
  // it; and the predicate's own relation.
  std::array<std::int32_t, kCount> values;

  // The number of values of each feature.
  static std::array<Index, kCount> sizes(Index relations);
};

std::vector<PathFeatures> paths_to(Index predicate, const Tree& tree);

}  // namespace onmt
