// Constrained decoding: the prefix and the terms that a translation must contain.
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
  bool is_number = false;       // Also a stand-in.
  std::vector<TokenId> rivals;  // Tokens that start the model's own word for that source.
};

// A stem has letters enough to be a part of a compound.
enum class TokenKind { stem, letters, digits, other };

struct Constraints {
  std::vector<TokenId> prefix;
  std::vector<RequiredTerm> terms;
  // The prefix's first tokens belong to the model's prompt. They cost nothing, and are no words.
  Index prompt_tokens = 0;
  // Whether two adjacent tokens would form one word. A term is never part of a longer word.
  std::function<bool(TokenId left, TokenId right)> joins_word;
  // Without this function, terms are always forced.
  std::function<TokenKind(TokenId)> kind_of;
  bool has_only_required_numbers = false;  // Each number of the source is a term.
  // For this sentence, in place of the options of these names. 0 leaves those as they are.
  Index block_ngram_repeat = 0;
  Index min_length = 0;
  Index max_length = 0;  // Unlike the options' limit, this one forces </s>.

  Index term_tokens() const;
  // All tokens of the prefix and the terms.
  std::vector<TokenId> words() const;
};

// Where a term stands among a hypothesis's words.
struct TermPlace {
  Index first = 0;
  Index size = 0;          // 0 while the term is open, that is, not yet begun.
  bool is_forced = false;  // If false, the term will replace the model's own words here.
};

// Which terms one hypothesis has written. A term gets into a translation in one of two ways. It is
// forced, token by token. Or, since unexpected tokens derail a decoder, the model writes its own
// words for the term's source, and the term replaces those words after search.
class TermProgress {
 public:
  static constexpr Index kNone = -1;

  struct Move {
    Index term = kNone;
    bool is_forced = false;
  };

  TermProgress() = default;
  // Terms inside the prefix count as written.
  explicit TermProgress(const Constraints& constraints);

  // The number of term tokens written. A term that replaces words counts in full.
  Index tokens_written() const { return tokens_written_; }
  Index tokens_after(const Constraints& constraints, Move move) const;

  const std::vector<TermPlace>& places() const { return places_; }
  bool is_open(Index term) const { return places_[term].size == 0; }
  // The first 16 open terms, which bounds the work of a step.
  std::vector<Index> open_terms() const;
  // The term that the last word belongs to, or kNone.
  Index last() const { return last_; }
  bool is_in_mid_term(const Constraints& constraints) const;
  TokenId next_word(const Constraints& constraints, Index term) const {
    return constraints.terms[term].words[places_[term].size];
  }

  // Call this for every token that the hypothesis gains.
  void advance(const Constraints& constraints, Move move, Index step);

 private:
  std::vector<TermPlace> places_;
  Index last_ = kNone;
  Index tokens_written_ = 0;
};

}  // namespace onmt
