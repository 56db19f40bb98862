#pragma once

#include <span>
#include <vector>

#include "onmt/text/vocabulary.h"

namespace onmt {

// Finds a sentence's best sequence of tags. It never chooses a special token.
class Viterbi {
 public:
  // `transitions` is empty, or [tags + 2, tags]: a row for each previous tag, then the start and
  // end scores. With `valid_spans`, I-X follows only B-X or I-X, unless there is no B-X.
  Viterbi(const Vocabulary& tags, std::vector<float> transitions, bool valid_spans);

  // `scores` has a row of tag scores for each token.
  std::vector<TokenId> operator()(std::span<const float* const> scores) const;

 private:
  float transition(Index from, Index to) const { return transitions_[from * tags_ + to]; }

  Index tags_;
  std::vector<float> transitions_;  // If empty, each token takes its best tag.
};

}  // namespace onmt
