#include "onmt/data/windows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onmt/base/random.h"

namespace onmt {
namespace {

constexpr Index kBlocksPerWindow = 2000;

std::vector<Index> quotas_of(const Corpora& corpora, const std::vector<double>& weights) {
  if (!weights.empty() && weights.size() != corpora.all().size())
    throw InputError(
        "-data names {} and -data_weights gives {}. Give one weight for each data set.",
        corpora.all().size(), weights.size());
  if (weights.size() == 1)
    throw InputError("-data_weights has no effect on one data set. Leave it out.");
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<Index> quotas;
  if (weights.empty())
    for (const Dataset& data : corpora.all()) quotas.push_back(data.train_size());
  for (const double weight : weights) {
    const Index quota = std::llround(weight / total * double(corpora.train_size()));
    quotas.push_back(std::max<Index>(quota, 1));
  }
  return quotas;
}

}  // namespace

void MixOptions::describe(OptionSet& v) {
  v.group("Data");
  v("data_weights", data_weights,
    "Each data set's share of the pairs, such as 3 1. By default, shares go by size.",
    Range{.low = 0, .high = 1e12, .excludes_low = true});
  v("shuffle_window", shuffle_window,
    "Pairs that are shuffled and batched together. They come from all over the data.", at_least(1));
}

Windows::Windows(const Corpora& corpora, const MixOptions& options, Index seed)
    : corpora_(corpora),
      seed_(seed),
      block_(std::max<Index>(options.shuffle_window / kBlocksPerWindow, 1)),
      quotas_(quotas_of(corpora, options.data_weights)) {
  // No more than the largest quota, so that no window is empty.
  per_epoch_ =
      std::min((corpora.train_size() - 1) / options.shuffle_window + 1, std::ranges::max(quotas_));
  are_alike_ = per_epoch_ == 1 && quotas_ == quotas_of(corpora, {});
}

Index Windows::min_pairs() const {
  Index pairs = 0;
  for (const Index quota : quotas_) pairs += quota / per_epoch_;
  return pairs;
}

std::vector<Windows::PairRange> Windows::locate(Index corpus, Index from, Index to) const {
  const Index size = corpora_.all()[corpus].train_size();
  std::vector<PairRange> ranges;
  std::vector<Index> blocks(ceil_div(size, block_));
  for (Index pass = from / size; pass * size < to; ++pass) {
    std::iota(blocks.begin(), blocks.end(), 0);
    Random(Random(seed_, pass).next(), corpus).shuffle(std::span(blocks));
    Index at = pass * size;
    for (const Index block : blocks) {
      const Index count = std::min(block_, size - block * block_);
      const Index skipped = std::max<Index>(from - at, 0);
      if (const Index end = std::min(count, to - at); skipped < end)
        ranges.push_back({block * block_ + skipped, end - skipped});
      at += count;
    }
  }
  std::ranges::stable_sort(ranges, {}, &PairRange::first);
  return ranges;
}

std::vector<TokenPair> Windows::operator[](Index window) const {
  const std::uint64_t noise = Random(seed_, -(window + 1)).next();
  std::vector<TokenPair> pairs;
  pairs.reserve(corpora_.train_size() / per_epoch_ + 2 * quotas_.size());
  for (Index corpus = 0; corpus < std::ssize(quotas_); ++corpus) {
    const Dataset& data = corpora_.all()[corpus];
    const auto start_of = [&](Index w) {
      return w / per_epoch_ * quotas_[corpus] + w % per_epoch_ * quotas_[corpus] / per_epoch_;
    };
    data.release_train();
    for (const PairRange& range : locate(corpus, start_of(window), start_of(window + 1)))
      for (TokenPair& pair : data.train_pairs(range.first, range.count)) {
        pair.noise_seed = noise + pairs.size();
        pair.corpus = corpus;
        pairs.push_back(std::move(pair));
      }
  }
  return pairs;
}

}  // namespace onmt
