#pragma once

#include <memory>
#include <span>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

// Sequences laid end to end: number i is values[offsets[i], offsets[i + 1]).
template <class T>
struct Ragged {
  std::span<const T> values;
  std::span<const Index> offsets;
  std::span<const T> features;  // As many for each value.

  std::span<const T> features_of(Index i) const {
    if (features.empty()) return {};
    const Index count = features.size() / values.size();
    return features.subspan(offsets[i] * count, (offsets[i + 1] - offsets[i]) * count);
  }

  std::span<const T> operator[](Index i) const {
    return values.subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }
};

struct TokenPair {
  std::span<const TokenId> source;
  std::span<const TokenId> target;
  std::uint64_t noise_seed = 0;  // Decides its dropout and all other sampling.
  Index line = 0;                // In the user's files, for messages.
  Index corpus = 0;
  std::shared_ptr<const std::vector<TokenId>> own_ids;  // If they are not a data set's.
  std::span<const TokenId> source_features;             // [tokens, features]
  std::span<const TokenId> target_features;
};

// A view of sentence pairs as ids, without <s> or </s>. No sentence is empty.
class Corpus {
 public:
  Corpus(Ragged<TokenId> source, Ragged<TokenId> target, std::span<const Index> lines)
      : source_(source), target_(target), lines_(lines) {}

  Index size() const { return std::ssize(lines_); }
  std::span<const TokenId> source(Index pair) const { return source_[pair]; }
  std::span<const TokenId> target(Index pair) const { return target_[pair]; }
  // In the user's files, from 1.
  Index line(Index pair) const { return lines_[pair]; }

  std::vector<TokenPair> pairs(Index first, Index count) const {
    std::vector<TokenPair> list(count);
    for (Index i = 0; i < count; ++i)
      list[i] = {.source = source(first + i),
                 .target = target(first + i),
                 .line = line(first + i),
                 .source_features = source_.features_of(first + i),
                 .target_features = target_.features_of(first + i)};
    return list;
  }

 private:
  Ragged<TokenId> source_;
  Ragged<TokenId> target_;
  std::span<const Index> lines_;
};

}  // namespace onmt
