#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/base/random.h"
#include "onmt/data/side.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

// Sequences laid end to end: number i is values[offsets[i], offsets[i + 1]).
template <class T>
struct Ragged {
  std::span<const T> values;
  std::span<const Index> offsets;
  std::span<const T> features;  // [values, features]

  // Sequence i's rows of `all`, which has a row of fixed width for each value.
  template <class Other>
  std::span<const Other> slice_of(std::span<const Other> all, Index i) const {
    if (all.empty()) return {};
    const Index count = all.size() / values.size();
    return all.subspan(offsets[i] * count, (offsets[i + 1] - offsets[i]) * count);
  }

  std::span<const T> operator[](Index i) const {
    return values.subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }
};

struct TokenPair {
  std::span<const TokenId> source;
  std::span<const TokenId> target;
  std::uint64_t noise_seed = 0;  // Seeds this pair's dropout and other sampling.
  Index line = 0;                // The line in the user's files, for messages.
  Index corpus = 0;
  std::shared_ptr<const std::vector<TokenId>> own_ids;  // Owns recoded or resampled ids.
  std::span<const TokenId> source_features;             // [tokens, features]
  std::span<const TokenId> target_features;
  std::span<const float> frames;  // [source tokens, frame size], where the source is vectors.
  std::string_view surface_form;  // The source's words, separated by spaces, if they were stored.
};

// The independent random streams of one pair.
enum class Noise {
  dropout,
  subwords,
  word_dropout,
  augmentation,
  source_cutoff,
  target_cutoff,
  direction,
  twin,
  tree,
};

inline Random noise_of(const TokenPair& pair, Noise stream) {
  return Random(pair.noise_seed, std::uint64_t(stream));
}

// A view of sentence pairs as ids, without <s> or </s>. No sentence is empty.
class Corpus {
 public:
  // Optional arrays, which are empty if the data set lacks them.
  struct Extras {
    std::span<const float> frames;  // [source tokens, frame size]
    Ragged<char> surface_forms;
  };

  Corpus(Ragged<TokenId> source, Ragged<TokenId> target, std::span<const Index> lines,
         const Extras& extras = {})
      : source_(source), target_(target), lines_(lines), extras_(extras) {}

  Index size() const { return std::ssize(lines_); }
  std::span<const TokenId> source(Index pair) const { return source_[pair]; }
  std::span<const TokenId> target(Index pair) const { return target_[pair]; }
  // The pair's line in the user's files, from 1.
  Index line(Index pair) const { return lines_[pair]; }

  void set_ids(Side side, Ragged<TokenId> ids) { (side == kSource ? source_ : target_) = ids; }

  bool has_surface_forms() const { return !extras_.surface_forms.offsets.empty(); }
  std::string_view surface_form(Index pair) const {
    if (!has_surface_forms()) return {};
    return {extras_.surface_forms[pair].data(), extras_.surface_forms[pair].size()};
  }
  // The line of the first pair whose sides differ in length, if there is one.
  std::optional<Index> first_unequal_line() const {
    for (Index pair = 0; pair < size(); ++pair)
      if (source_.offsets[pair + 1] != target_.offsets[pair + 1]) return line(pair);
    return std::nullopt;
  }

  std::vector<TokenPair> pairs(Index first, Index count) const {
    std::vector<TokenPair> list(count);
    for (Index i = 0; i < count; ++i)
      list[i] = {.source = source(first + i),
                 .target = target(first + i),
                 .line = line(first + i),
                 .source_features = source_.slice_of(source_.features, first + i),
                 .target_features = target_.slice_of(target_.features, first + i),
                 .frames = source_.slice_of(extras_.frames, first + i),
                 .surface_form = surface_form(first + i)};
    return list;
  }

 private:
  Ragged<TokenId> source_;
  Ragged<TokenId> target_;
  std::span<const Index> lines_;
  Extras extras_;
};

}  // namespace onmt
