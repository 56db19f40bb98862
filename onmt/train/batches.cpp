#include "onmt/train/batches.h"

#include <algorithm>

namespace onmt {

Batch pairs_of(const GlobalBatch& batches) {
  Batch all;
  for (const Batch& batch : batches) all.insert(all.end(), batch.begin(), batch.end());
  return all;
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

std::vector<std::span<const TokenPair>> split(std::span<const TokenPair> batch, Index limit) {
  const Index size = std::ssize(batch);
  const Index most = limit > 0 ? std::max<Index>(limit / (padded_tokens(batch) / size), 1) : size;
  std::vector<std::span<const TokenPair>> parts(ceil_div(size, most));
  const auto start = [&](Index part) { return batch.begin() + size * part / std::ssize(parts); };
  for (Index i = 0; i < std::ssize(parts); ++i) parts[i] = {start(i), start(i + 1)};
  return parts;
}

std::string line_numbers(std::span<const TokenPair> pairs) {
  std::string text;
  for (const TokenPair& pair : pairs) {
    if (!text.empty()) text += ' ';
    if (pair.corpus > 0) text += std::to_string(pair.corpus + 1) + ':';
    text += std::to_string(pair.line);
  }
  return text;
}

}  // namespace onmt
