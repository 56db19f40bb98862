#include "onmt/search/viterbi.h"

#include <algorithm>
#include <cmath>

namespace onmt {
namespace {

constexpr TokenId kFirstTag = kSpecialTokens.size();

template <class Score>
TokenId best_tag(Index tags, const Score& score) {
  TokenId best = kFirstTag;
  for (TokenId tag = kFirstTag + 1; tag < tags; ++tag)
    if (score(tag) > score(best)) best = tag;
  return best;
}

}  // namespace

Viterbi::Viterbi(const Vocabulary& tags, std::vector<float> transitions, bool valid_spans)
    : tags_(tags.size()), transitions_(std::move(transitions)) {
  if (!valid_spans) return;
  transitions_.resize((tags_ + 2) * tags_);
  for (TokenId to = kFirstTag; to < tags_; ++to) {
    if (!tags.token(to).starts_with("I-")) continue;
    const TokenId begin = tags.id(std::string("B").append(tags.token(to).substr(1)));
    for (TokenId from = kFirstTag; from <= tags_ && begin != kUnknown; ++from)
      if (from != to && from != begin) transitions_[from * tags_ + to] = -INFINITY;
  }
}

std::vector<TokenId> Viterbi::operator()(std::span<const float* const> scores) const {
  const Index length = std::ssize(scores);
  std::vector<TokenId> path(length);
  if (transitions_.empty()) {
    for (Index t = 0; t < length; ++t)
      path[t] = best_tag(tags_, [&](Index tag) { return scores[t][tag]; });
    return path;
  }

  // The best score of a path that ends in each tag, less that of the best path a token earlier.
  std::vector<float> lattice(length * tags_, -INFINITY);
  for (Index t = 0; t < length; ++t) {
    float* now = &lattice[t * tags_];
    if (t == 0) {
      std::copy_n(&transitions_[tags_ * tags_], tags_, now);
    } else {
      const float* before = now - tags_;
      const float lead = *std::max_element(before + kFirstTag, before + tags_);
      for (Index from = kFirstTag; from < tags_; ++from) {
        const float start = before[from] - lead;
        const float* steps = &transitions_[from * tags_];
#pragma omp simd
        for (Index to = 0; to < tags_; ++to)
          now[to] = start + steps[to] > now[to] ? start + steps[to] : now[to];
      }
    }
    for (Index tag = 0; tag < tags_; ++tag) now[tag] += scores[t][tag];
  }
  for (Index t = length - 1; t >= 0; --t)
    path[t] = best_tag(tags_, [&](Index tag) {
      return lattice[t * tags_ + tag] +
             (t + 1 < length ? transition(tag, path[t + 1]) : transition(tags_ + 1, tag));
    });
  return path;
}

}  // namespace onmt
