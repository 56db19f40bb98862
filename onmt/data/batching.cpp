#include "onmt/data/batching.h"

#include <algorithm>
#include <numeric>

namespace onmt {
namespace {

bool fits(Index sentences, Index longest, const BatchOptions& options) {
  return sentences <= options.max_batch_size &&
         (options.max_tokens == 0 || sentences * longest <= options.max_tokens);
}

}  // namespace

void BatchOptions::describe(OptionSet& v) {
  v.group("Batches");
  v("max_batch_size", max_batch_size, "Most sentence pairs in a batch.", at_least(1))
      .alias("batch_size");
  v("max_tokens", max_tokens,
    "Most tokens in a batch, as its pairs times its longest sentence. 0: no limit.", at_least(0));
}

BatchPlan BatchPlan::shuffled(std::vector<TokenPair> pairs, const BatchOptions& options,
                              Random random, const Order& order) {
  random.shuffle(std::span(pairs));
  BatchPlan plan(std::move(pairs), options);
  if (order.count > 0) plan.make_count(order.count);
  if (order.is_shortest_first) return plan;
  const Index group = order.group;

  // Shuffles whole groups. The batches that are left over stay at the end.
  std::vector<Index> groups(plan.size() / group);
  std::iota(groups.begin(), groups.end(), 0);
  random.shuffle(std::span(groups));
  const std::vector<Batch> sorted = plan.batches_;
  for (Index i = 0; i < std::ssize(groups); ++i)
    std::copy_n(sorted.begin() + groups[i] * group, group, plan.batches_.begin() + i * group);
  std::ranges::rotate(plan.batches_, plan.batches_.end() - std::min(order.lead, plan.size()));
  return plan;
}

void BatchPlan::make_count(Index count) {
  while (size() < count) {
    const auto fullest = std::ranges::max_element(batches_, {}, &Batch::size);
    const Index moved = fullest->size / 2;
    fullest->size -= moved;
    batches_.insert(fullest + 1, {fullest->start + fullest->size, moved});
  }
  while (size() > count) {
    const auto together = [&](Index b) { return batches_[b].size + batches_[b + 1].size; };
    Index least = 0;
    for (Index b = 1; b + 1 < size(); ++b)
      if (together(b) < together(least)) least = b;
    batches_[least].size = together(least);
    batches_.erase(batches_.begin() + least + 1);
  }
}

BatchPlan::BatchPlan(std::vector<TokenPair> pairs, const BatchOptions& options)
    : pairs_(std::move(pairs)) {
  std::ranges::stable_sort(pairs_, {}, [](const TokenPair& pair) {
    return std::pair(pair.target.size(), pair.source.size());
  });
  Index longest = 0;
  for (Index i = 0; i < std::ssize(pairs_); ++i) {
    const Index length = std::max(std::ssize(pairs_[i].source), std::ssize(pairs_[i].target));
    longest = std::max(longest, length);
    if (batches_.empty() || !fits(batches_.back().size + 1, longest, options)) {
      batches_.push_back({.start = i, .size = 0});
      longest = length;
    }
    ++batches_.back().size;
  }
}

}  // namespace onmt
