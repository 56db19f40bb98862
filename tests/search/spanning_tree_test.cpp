#include "onmt/search/spanning_tree.h"

#include <gmock/gmock.h>

#include <cmath>

#include "onmt/base/random.h"
#include "onmt/models/tree_features.h"
#include "onmt/text/analysis.h"

namespace onmt::testing {
namespace {

bool is_tree(std::span<const Index> heads) {
  Index roots = 0;
  for (Index word = 0; word < std::ssize(heads); ++word) roots += heads[word] == word ? 1 : 0;
  return roots == 1 && !first_word_in_cycle(heads);
}

struct ArcTable {
  Index words;
  std::vector<float> values = std::vector<float>(words * words);

  std::vector<Index> best() const {
    std::vector<const float*> rows(words);
    for (Index word = 0; word < words; ++word) rows[word] = &values[word * words];
    return best_tree(rows);
  }
  double score(std::span<const Index> heads) const {
    double sum = 0;
    for (Index word = 0; word < words; ++word) sum += values[word * words + heads[word]];
    return sum;
  }
};

TEST(SpanningTree, IsTheBestOfAllTreesWithOneRoot) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    ArcTable table{1 + random.below(5)};
    for (float& value : table.values) value = float(random.below(12));
    double best = -1;
    for (Index code = 0; code < Index(std::pow(table.words, table.words)); ++code) {
      std::vector<Index> heads;
      for (Index rest = code; std::ssize(heads) < table.words; rest /= table.words)
        heads.push_back(rest % table.words);
      if (is_tree(heads)) best = std::max(best, table.score(heads));
    }
    EXPECT_TRUE(is_tree(table.best())) << trial;
    EXPECT_EQ(table.score(table.best()), best) << trial;
  }
}

TEST(SpanningTree, IsATreeWhateverTheScoresAndAfterMistakes) {
  Random random(2);
  for (int trial = 0; trial < 30; ++trial) {
    ArcTable table{1 + random.below(60)};
    for (float& value : table.values)
      value = std::array{NAN, INFINITY, -INFINITY, random.uniform(-9, 9)}.at(random.below(4));
    const Tree tree{table.best(), std::vector<TokenId>(table.words)};
    EXPECT_TRUE(is_tree(tree.heads)) << trial;
    EXPECT_TRUE(is_tree(with_mistakes(tree, 0.5, random).heads)) << trial;
  }
}

TEST(TreeFeatures, GroupWordsByTheSubtreesAlongThePredicatesAncestors) {
  // the man wants to eat ripe figs
  const Tree tree{{1, 2, 2, 4, 2, 6, 4}, std::vector<TokenId>(7)};
  std::vector<Index> tops;
  for (const PathFeatures& path : paths_to(4, tree)) tops.push_back(path.top);
  EXPECT_THAT(tops, ::testing::ElementsAre(1, 1, 2, 3, 4, 6, 6));
}

}  // namespace
}  // namespace onmt::testing
