#include "onmt/layers/candidates.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "tests/support/property.h"

namespace onmt::testing {
namespace {

TEST(Candidates, HoldTheNeededWordsAndStandForAllOthers) {
  expect_property([] {
    const Index vocabulary = *rc::gen::inRange<Index>(1, 3000);
    const auto set = *rc::gen::container<std::set<int>>(rc::gen::inRange(0, 3000));
    const std::vector<int> needed(set.begin(), set.lower_bound(int(vocabulary)));
    const Index wanted = *rc::gen::inRange<Index>(1, 400);
    const Candidates drawn = Candidates::draw(needed, vocabulary, wanted, Random(wanted));

    RC_ASSERT(std::ranges::adjacent_find(drawn.ids, std::greater_equal()) == drawn.ids.end());
    RC_ASSERT(drawn.ids.back() < vocabulary);
    RC_ASSERT(std::ranges::includes(drawn.ids, needed));
    RC_ASSERT(std::ssize(drawn.ids) >= std::min(wanted, vocabulary));
    RC_ASSERT(std::accumulate(drawn.counts.begin(), drawn.counts.end(), Index{0}) == vocabulary);
  });
}

TEST(Candidates, CountEveryWordOnceOnAverage) {
  constexpr int kDraws = 20000;
  std::vector<double> mean(60);
  for (int seed = 0; seed < kDraws; ++seed) {
    const Candidates drawn = Candidates::draw(std::array{2, 3, 17, 59}, 60, 16, Random(seed));
    for (std::size_t i = 0; i < drawn.ids.size(); ++i)
      mean[drawn.ids[i]] += 1.0 * drawn.counts[i] / kDraws;
  }
  for (const double count : mean) EXPECT_NEAR(count, 1, 0.1);
}

}  // namespace
}  // namespace onmt::testing
