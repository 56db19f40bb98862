#include "onmt/data/batching.h"

#include <algorithm>
#include <numeric>

#include "tests/support/property.h"

namespace onmt::testing {
namespace {

using Lengths = std::vector<std::pair<Index, Index>>;  // Source, target.
using Batches = std::vector<std::vector<Index>>;

class CorpusOfLengths {
 public:
  explicit CorpusOfLengths(const Lengths& lengths) : lines_(lengths.size()) {
    for (const auto& [source, target] : lengths) {
      source_offsets_.push_back(source_offsets_.back() + source);
      target_offsets_.push_back(target_offsets_.back() + target);
    }
    std::iota(lines_.begin(), lines_.end(), 0);
    ids_.resize(std::max(source_offsets_.back(), target_offsets_.back()));
  }

  // Their lines count from 0.
  operator std::vector<TokenPair>() const {
    return Corpus({ids_, source_offsets_}, {ids_, target_offsets_}, lines_)
        .pairs(0, std::ssize(lines_));
  }

 private:
  std::vector<TokenId> ids_;
  std::vector<Index> source_offsets_ = {0};
  std::vector<Index> target_offsets_ = {0};
  std::vector<Index> lines_;
};

Batches listed(const BatchPlan& plan) {
  Batches batches(plan.size());
  for (Index i = 0; i < plan.size(); ++i)
    for (const TokenPair& pair : plan[i]) batches[i].push_back(pair.line);
  return batches;
}

TEST(BatchPlan, SortsByTargetLengthThenSourceLength) {
  const CorpusOfLengths corpus({{1, 3}, {5, 2}, {4, 2}, {9, 1}, {1, 3}});
  EXPECT_EQ(listed(BatchPlan::in_order(corpus, {.max_batch_size = 2, .max_tokens = 0})),
            (Batches{{3, 2}, {1, 0}, {4}}));
}

TEST(BatchPlan, CountsTheLongerSideAndLeavesAnOverlongPairAlone) {
  const CorpusOfLengths corpus({{5, 1}, {1, 2}, {1, 2}, {50, 2}, {1, 3}, {1, 3}, {1, 3}});
  EXPECT_EQ(listed(BatchPlan::in_order(corpus, {.max_tokens = 10})),
            (Batches{{0, 1}, {2}, {3}, {4, 5, 6}}));
}

TEST(BatchPlan, DependsOnSeedAndEpochAlone) {
  const CorpusOfLengths corpus(Lengths(100, {3, 4}));
  const auto plan = [&](Index seed, Index epoch) {
    return listed(BatchPlan::shuffled(corpus, {.max_batch_size = 8}, Random(seed, epoch), {}));
  };
  EXPECT_EQ(plan(1, 1), plan(1, 1));
  EXPECT_NE(plan(1, 1), plan(1, 2));
  EXPECT_NE(plan(1, 1), plan(2, 1));
}

TEST(BatchPlan, ShufflesTheOrderOfBatches) {
  Lengths lengths;
  for (Index length = 1; length <= 20; ++length) lengths.emplace_back(1, length);
  EXPECT_FALSE(std::ranges::is_sorted(
      listed(BatchPlan::shuffled(CorpusOfLengths(lengths), {.max_batch_size = 2}, Random(1), {}))));
}

TEST(BatchPlan, HoldsEachPairOnceWithinTheLimitsInAFixedNumberOfBatches) {
  expect_property([] {
    const auto length = rc::gen::inRange<Index>(1, 30);
    const auto lengths = *rc::gen::container<Lengths>(rc::gen::pair(length, length));
    const BatchOptions options = {*rc::gen::inRange<Index>(1, 9), *rc::gen::inRange<Index>(1, 99)};
    const CorpusOfLengths corpus(lengths);
    const BatchPlan plan =
        BatchPlan::shuffled(corpus, options, Random(*length), {.group = *length, .lead = *length});
    RC_ASSERT(plan.size() == BatchPlan::in_order(corpus, options).size());

    std::vector<int> uses(lengths.size());
    for (const std::vector<Index>& batch : listed(plan)) {
      const Index size = std::ssize(batch);
      RC_ASSERT(size >= 1 && size <= options.max_batch_size);
      for (const Index pair : batch) {
        const Index longer = std::max(lengths[pair].first, lengths[pair].second);
        RC_ASSERT(size == 1 || size * longer <= options.max_tokens);
        ++uses[pair];
      }
    }
    RC_ASSERT(uses == std::vector<int>(lengths.size(), 1));
  });
}

}  // namespace
}  // namespace onmt::testing
