#include "onmt/commands/pair_scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onmt/base/caller_stop.h"
#include "onmt/commands/job_progress.h"

namespace onmt {
namespace {

constexpr std::size_t kPairsAtOnce = 2000;
constexpr std::size_t kLeastPairs = 100;  // In the last block, whose pairs need others beside them.
constexpr int kOtherSources = 2;

// Appends the gains of one block.
void add_gains(Pipeline& pipeline, const Prompt& prompt,
               const BySide<std::vector<EncodedText>>& block, Index batch_size,
               std::vector<float>& gains) {
  const auto& [sources, targets] = block;
  const auto own = pipeline.search().score(sources, targets, prompt, batch_size);
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < own.size(); ++i)
    if (own[i]) order.push_back(i);
  Random(gains.size()).shuffle(std::span(order));

  const std::size_t first = gains.size();
  gains.resize(first + own.size(), INFINITY);
  if (order.size() <= kOtherSources) return;
  for (const std::size_t i : order) gains[first + i] = 0;
  for (int shift = 1; shift <= kOtherSources; ++shift) {
    std::vector<EncodedText> others(sources.size());
    for (std::size_t k = 0; k < order.size(); ++k)
      others[order[k]] = sources[order[(k + shift) % order.size()]];
    const auto other = pipeline.search().score(others, targets, prompt, batch_size);
    for (const std::size_t i : order)
      gains[first + i] +=
          float((own[i]->log_prob - other[i]->log_prob) / double(own[i]->tokens * kOtherSources));
  }
}

}  // namespace

std::vector<float> source_gains(Pipeline& pipeline, const Direction& direction, PairStream& pairs,
                                const PipelineOptions& options) {
  JobProgress progress([] { return 0; });
  std::vector<float> gains;
  BySide<std::vector<EncodedText>> block;
  for (bool has_more = true; has_more; throw_if_stopped()) {
    SentencePair pair;
    has_more = pairs.next(pair);
    if (has_more) {
      EncodedText source = direction.source.encode(pair.text[kSource]);
      EncodedText target = pipeline.target().encode(pair.text[kTarget]);
      const bool fits =
          std::max(std::ssize(source.ids), std::ssize(target.ids)) <= options.max_source_length;
      block[kSource].push_back(fits ? std::move(source) : EncodedText{});
      block[kTarget].push_back(std::move(target));
      progress.add(1);
    }
    if (has_more && block[kSource].size() < kPairsAtOnce + kLeastPairs) continue;
    BySide<std::vector<EncodedText>> rest;
    if (has_more)
      for (const Side side : kSides) {
        rest[side].assign(block[side].begin() + kPairsAtOnce, block[side].end());
        block[side].resize(kPairsAtOnce);
      }
    add_gains(pipeline, direction.prompt, std::exchange(block, std::move(rest)), options.batch_size,
              gains);
  }
  return gains;
}

float typical_gain(std::vector<float> gains) {
  std::erase_if(gains, [](float gain) { return !std::isfinite(gain); });
  if (gains.empty()) return 0;
  const auto quartile = gains.begin() + std::ssize(gains) * 3 / 4;
  std::ranges::nth_element(gains, quartile);
  return *quartile;
}

}  // namespace onmt
