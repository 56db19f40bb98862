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

  Index term_tokens() const;
  // Of the prefix and the terms.
  std::vector<TokenId> words() const;
};

// A term that has been begun is written to its end.
class TermProgress {
 public:
  static constexpr Index kNone = -1;

  TermProgress() = default;
  // Terms that the prefix holds are written already.
  explicit TermProgress(const Constraints& constraints);

  Index tokens_written() const { return tokens_written_; }
  // For each term, the step at which it begins, or kNone.
  const std::vector<Index>& starts() const { return starts_; }
  bool is_open(Index term) const { return starts_[term] == kNone; }
  // The term that the next word must continue, or kNone.
  Index current() const { return current_; }
  bool has_just_ended_one(Index step) const { return last_end_ == step; }

  // What `term` needs at that step: it is the current one, or would begin.
  TokenId next_word(const Constraints& constraints, Index term, Index step) const;
  void write(const Constraints& constraints, Index term, Index step);

 private:
  std::vector<Index> starts_;
  Index current_ = kNone;
  Index last_end_ = kNone;
  Index tokens_written_ = 0;
};

}  // namespace onmt
