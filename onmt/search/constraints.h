// What one sentence's translation must hold, and how far a hypothesis has come with that.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "onmt/text/vocabulary.h"

namespace onmt {

struct RequiredTerm {
  std::vector<TokenId> words;  // At least one.
  Index first_source = 0;      // The source tokens that it translates.
  Index end_source = 0;
};

struct Constraints {
  std::vector<TokenId> prefix;
  std::vector<RequiredTerm> terms;
  // Whether two tokens would be parts of one word. A term is never a part of one.
  std::function<bool(TokenId left, TokenId right)> are_glued;
  // Whether a token has a letter. Without this, terms are only spelled.
  std::function<bool(TokenId)> is_wordlike;

  Index term_tokens() const;
  // Of the prefix and the terms.
  std::vector<TokenId> words() const;
};

// Where a term stands among a hypothesis's words.
struct TermPlace {
  Index first = 0;
  Index size = 0;           // 0 while the term is open.
  bool is_spelled = false;  // If not, those are the model's own words, which the term replaces.
};

// A model that reads words that it does not expect loses its way. So a term is either spelled, to
// its end once begun; or the model writes and reads its own words for that source, and the term
// takes their place afterwards.
class TermProgress {
 public:
  static constexpr Index kNone = -1;

  struct Move {
    Index term = kNone;
    bool spells = false;
  };

  TermProgress() = default;
  // Terms that the prefix holds are written already.
  explicit TermProgress(const Constraints& constraints);

  // A term that replaces words counts in full.
  Index tokens_written() const { return tokens_written_; }
  Index tokens_after(const Constraints& constraints, Move move) const;

  const std::vector<TermPlace>& places() const { return places_; }
  bool is_open(Index term) const { return places_[term].size == 0; }
  // The first of them, so that a step's work has a bound.
  std::vector<Index> open_terms() const;
  // The term that the last word belongs to, or kNone.
  Index last() const { return last_; }
  bool is_in_mid_term(const Constraints& constraints) const;
  TokenId next_word(const Constraints& constraints, Index term) const {
    return constraints.terms[term].words[places_[term].size];
  }

  // For every word.
  void advance(const Constraints& constraints, Move move, Index step);

 private:
  std::vector<TermPlace> places_;
  Index last_ = kNone;
  Index tokens_written_ = 0;
};

}  // namespace onmt
