#include "onmt/search/viterbi.h"

#include <gmock/gmock.h>

#include "onmt/base/random.h"

namespace onmt::testing {
namespace {

TEST(Viterbi, FindsTheBestOfAllValidPaths) {
  const Vocabulary tags({"O", "B-A", "I-A", "I-B"});
  constexpr Index kTags = 8;
  Random random(1);
  const auto drawn = [&](Index count) {
    std::vector<float> values(count);
    for (float& value : values) value = random.uniform(-1, 1);
    return values;
  };
  for (int trial = 0; trial < 60; ++trial) {
    const Index length = 1 + trial % 5;
    const bool has_crf = trial % 3 > 0, is_constrained = trial % 2 > 0;
    const std::vector<float> scores = drawn(length * kTags);
    const std::vector<float> moves = drawn(has_crf ? (kTags + 2) * kTags : 0);

    std::pair<double, std::vector<TokenId>> best = {-1e9, {}};
    for (Index code = 0; code < 1 << (2 * length); ++code) {
      std::vector<TokenId> path;
      double score = 0;
      for (Index t = 0, before = kTags; t < length; ++t, before = path.back()) {
        const TokenId tag = path.emplace_back(4 + (code >> (2 * t)) % 4);
        score += scores[t * kTags + tag] + (has_crf ? moves[before * kTags + tag] : 0);
        if (is_constrained && tag == 6 && before != 5 && before != 6) score = -1e9;
      }
      best =
          std::max(best, {score + (has_crf ? moves[(kTags + 1) * kTags + path.back()] : 0), path});
    }
    std::vector<const float*> rows(length);
    for (Index t = 0; t < length; ++t) rows[t] = &scores[t * kTags];
    EXPECT_EQ(Viterbi(tags, moves, is_constrained)(rows), best.second) << trial;
  }
}

}  // namespace
}  // namespace onmt::testing
