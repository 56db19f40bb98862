#include "onmt/models/tree_features.h"

#include <algorithm>
#include <bit>

namespace onmt {
namespace {

constexpr Index kStepsUp = 4;            // Longer ways count as the longest.
constexpr Index kPlaces = 2 * kStepsUp;  // On the way up, or beside it.

}  // namespace

Tree with_mistakes(Tree tree, float rate, Random& random) {
  const Index count = std::ssize(tree.heads);
  for (Index word = 0; word < count; ++word) {
    const Index head = tree.heads[word];
    if (head == word) continue;
    if (const Index other = random.below(count);
        random.uniform(0, 1) < rate && tree.heads[other] != other)
      tree.relations[word] = tree.relations[other];
    if (random.uniform(0, 1) >= rate) continue;
    std::vector<Index> others = {tree.heads[head]};
    for (Index other = 0; other < count; ++other)
      if (tree.heads[other] == head && other != word && other != head) others.push_back(other);
    tree.heads[word] = others[random.below(2) == 0 ? 0 : random.below(std::ssize(others))];
  }
  return tree;
}

// Exact up to 8, and then by powers of two.
std::int32_t distance_bucket(Index distance) {
  constexpr Index kExact = 8, kMiddle = kDistanceBuckets / 2;
  const Index size = std::abs(distance);
  const Index bucket =
      size <= kExact
          ? size
          : std::min<Index>(kExact + std::bit_width(std::uint64_t(size - kExact)), kMiddle);
  return std::int32_t(kMiddle + (distance < 0 ? -bucket : bucket));
}

std::array<Index, PathFeatures::kCount> PathFeatures::sizes(Index relations) {
  return {kPlaces * relations, kPlaces * 8, kPlaces * relations};
}

std::vector<PathFeatures> paths_to(Index predicate, const Tree& tree) {
  constexpr Index kBeside = -1;
  const Index count = std::ssize(tree.heads);
  std::vector<Index> steps_up(count, kBeside);
  std::vector<TokenId> entered_by = tree.relations;  // For an ancestor, the relation of its child.
  for (Index word = predicate, steps = 0; steps_up[word] == kBeside; word = tree.heads[word]) {
    steps_up[word] = steps++;
    if (tree.heads[word] != word) entered_by[tree.heads[word]] = tree.relations[word];
  }

  std::vector<PathFeatures> paths(count);
  for (Index word = 0; word < count; ++word) {
    Index top = word;
    while (steps_up[tree.heads[top]] == kBeside && tree.heads[top] != top) top = tree.heads[top];
    paths[word].top = top;
  }
  for (Index word = 0; word < count; ++word) {
    const Index top = paths[word].top;
    const bool is_on_way = steps_up[top] != kBeside;
    const Index steps =
        std::clamp<Index>(steps_up[is_on_way ? top : tree.heads[top]], 0, kStepsUp - 1);
    const auto with_place = [&](Index value) {
      return std::int32_t(value * kPlaces + 2 * steps + (is_on_way ? 1 : 0));
    };
    const auto is_outside = [&](Index other) {
      return other < 0 || other == count || paths[other].top != top ? 1 : 0;
    };
    paths[word].values = {with_place(entered_by[top]),
                          with_place(4 * is_outside(word - 1) + 2 * is_outside(word + 1) +
                                     (word < predicate ? 1 : 0)),
                          with_place(tree.relations[predicate])};
  }
  return paths;
}

}  // namespace onmt
