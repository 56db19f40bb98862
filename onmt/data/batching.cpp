#include "onmt/data/batching.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "onmt/base/random.h"

namespace onmt {
namespace {

std::vector<Index> all_pairs(const Corpus& corpus) {
  std::vector<Index> pairs(corpus.size());
  std::iota(pairs.begin(), pairs.end(), 0);
  return pairs;
}

// Stable. Lengths are few, so buckets look each pair up once, where comparisons would many times.
void sort_by_length(std::vector<Index>& pairs, const Corpus& corpus) {
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Index>> buckets;
  for (const Index pair : pairs)
    buckets[{corpus.target(pair).size(), corpus.source(pair).size()}].push_back(pair);
  pairs.clear();
  for (const auto& [lengths, bucket] : buckets)
    pairs.insert(pairs.end(), bucket.begin(), bucket.end());
}

bool fits(Index sentences, Index longest, const BatchOptions& options) {
  return sentences <= options.max_batch_size &&
         (options.max_tokens == 0 || sentences * longest <= options.max_tokens);
}

}  // namespace

void BatchOptions::describe(OptionSet& v) {
  v.group("Batches");
  v("max_batch_size", max_batch_size, "Most sentence pairs in a batch.", at_least(1))
      .alias("batch_size")
      .common();
  v("max_tokens", max_tokens,
    "Most tokens in a batch, as its pairs times its longest sentence. 0: no limit.", at_least(0));
}

BatchPlan BatchPlan::shuffled(const Corpus& corpus, const BatchOptions& options, Index seed,
                              Index epoch, Index group) {
  Random random(seed, epoch);
  std::vector<Index> pairs = all_pairs(corpus);
  random.shuffle(std::span(pairs));
  BatchPlan plan(corpus, options, std::move(pairs));

  // The batches that fill no group stay last.
  std::vector<Index> groups(plan.size() / group);
  std::iota(groups.begin(), groups.end(), 0);
  random.shuffle(std::span(groups));
  const std::vector<Batch> sorted = plan.batches_;
  for (Index i = 0; i < std::ssize(groups); ++i)
    std::copy_n(sorted.begin() + groups[i] * group, group, plan.batches_.begin() + i * group);
  return plan;
}

BatchPlan BatchPlan::in_order(const Corpus& corpus, const BatchOptions& options) {
  return {corpus, options, all_pairs(corpus)};
}

BatchPlan::BatchPlan(const Corpus& corpus, const BatchOptions& options, std::vector<Index> pairs)
    : pairs_(std::move(pairs)) {
  sort_by_length(pairs_, corpus);
  Index longest = 0;
  for (Index i = 0; i < std::ssize(pairs_); ++i) {
    const Index length =
        std::max(std::ssize(corpus.source(pairs_[i])), std::ssize(corpus.target(pairs_[i])));
    longest = std::max(longest, length);
    if (batches_.empty() || !fits(batches_.back().size + 1, longest, options)) {
      batches_.push_back({.start = i, .size = 0});
      longest = length;
    }
    ++batches_.back().size;
  }
}

}  // namespace onmt
