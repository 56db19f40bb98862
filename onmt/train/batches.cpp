#include "onmt/train/batches.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/random.h"

namespace onmt {

Batch batch_of(const Corpus& corpus, std::span<const Index> indices, std::uint64_t noise_seed) {
  Batch batch;
  for (const Index i : indices)
    batch.push_back({corpus.source(i), corpus.target(i), noise_seed + i, corpus.line(i)});
  return batch;
}

Index padded_tokens(std::span<const TokenPair> pairs) {
  Index source = 0;
  Index target = 0;
  for (const TokenPair& pair : pairs) {
    source = std::max(source, std::ssize(pair.source));
    target = std::max(target, std::ssize(pair.target) + 1);
  }
  return std::ssize(pairs) * (source + target);
}

std::vector<std::span<const TokenPair>> split(const Batch& batch, Index limit) {
  const Index size = std::ssize(batch);
  const Index most = limit > 0 ? std::max<Index>(limit / (padded_tokens(batch) / size), 1) : size;
  std::vector<std::span<const TokenPair>> parts(ceil_div(size, most));
  const auto start = [&](Index part) { return batch.begin() + size * part / std::ssize(parts); };
  for (Index i = 0; i < std::ssize(parts); ++i) parts[i] = {start(i), start(i + 1)};
  return parts;
}

std::string line_numbers(std::span<const TokenPair> pairs) {
  std::string text;
  for (const TokenPair& pair : pairs) text += (text.empty() ? "" : " ") + std::to_string(pair.line);
  return text;
}

void DataPosition::describe(OptionSet& v) {
  v("epoch", epoch, "", at_least(1));
  v("batches_done", batches_done, "", at_least(0));
  v("group", group, "", at_least(0));
}

RoundCursor::RoundCursor(const Corpus& corpus, const BatchOptions& options, Index seed,
                         Index round_size, const DataPosition& position)
    : corpus_(corpus),
      options_(options),
      seed_(seed),
      round_size_(round_size),
      position_(position),
      plan_(plan()) {}

// An epoch that was begun with other workers keeps its order, so no pair is seen twice or missed.
BatchPlan RoundCursor::plan() {
  if (position_.batches_done == 0 || position_.group == 0) position_.group = round_size_;
  return BatchPlan::shuffled(corpus_, options_, seed_, position_.epoch, position_.group);
}

Round RoundCursor::next() {
  const std::uint64_t epoch_noise = Random(seed_, -position_.epoch).next();
  Round round(std::min(round_size_, plan_.size() - position_.batches_done));
  for (Batch& batch : round) {
    batch = batch_of(corpus_, plan_[position_.batches_done++], epoch_noise);
    log::debug("Batch of lines {}", line_numbers(batch));
  }
  return round;
}

void RoundCursor::start_next_epoch() {
  position_ = {.epoch = position_.epoch + 1};
  plan_ = plan();
}

}  // namespace onmt
