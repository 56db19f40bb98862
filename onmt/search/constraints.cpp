#include "onmt/search/constraints.h"

#include <algorithm>

namespace onmt {

Index Constraints::term_tokens() const {
  Index count = 0;
  for (const RequiredTerm& term : terms) count += std::ssize(term.words);
  return count;
}

std::vector<TokenId> Constraints::words() const {
  std::vector<TokenId> all = prefix;
  for (const RequiredTerm& term : terms)
    all.insert(all.end(), term.words.begin(), term.words.end());
  return all;
}

TermProgress::TermProgress(const Constraints& constraints) {
  constexpr TokenId kTaken = -1;
  std::vector<TokenId> prefix = constraints.prefix;
  for (const RequiredTerm& term : constraints.terms) {
    const auto found = std::ranges::search(prefix, term.words);
    TermPlace& place = places_.emplace_back();
    if (found.empty() || std::ranges::count(found, kUnknown) > 0) continue;
    place = {found.begin() - prefix.begin(), std::ssize(found), true};
    tokens_written_ += place.size;
    std::ranges::fill(found, kTaken);
  }
}

Index TermProgress::tokens_after(const Constraints& constraints, Move move) const {
  if (move.is_forced) return tokens_written_ + 1;
  if (move.term == kNone || !is_open(move.term)) return tokens_written_;
  return tokens_written_ + std::ssize(constraints.terms[move.term].words);
}

std::vector<Index> TermProgress::open_terms() const {
  constexpr std::size_t kMax = 16;
  std::vector<Index> terms;
  for (Index term = 0; term < std::ssize(places_) && terms.size() < kMax; ++term)
    if (is_open(term)) terms.push_back(term);
  return terms;
}

bool TermProgress::is_in_mid_term(const Constraints& constraints) const {
  return last_ != kNone && places_[last_].is_forced &&
         places_[last_].size < std::ssize(constraints.terms[last_].words);
}

void TermProgress::advance(const Constraints& constraints, Move move, Index step) {
  tokens_written_ = tokens_after(constraints, move);
  last_ = move.term;
  if (last_ == kNone) return;
  if (is_open(last_)) places_[last_] = {.first = step, .is_forced = move.is_forced};
  ++places_[last_].size;
}

}  // namespace onmt
