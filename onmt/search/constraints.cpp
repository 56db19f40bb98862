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
    const bool is_written = !found.empty() && std::ranges::count(found, kUnknown) == 0;
    starts_.push_back(is_written ? found.begin() - prefix.begin() : kNone);
    if (!is_written) continue;
    tokens_written_ += std::ssize(found);
    std::ranges::fill(found, kTaken);
  }
}

TokenId TermProgress::next_word(const Constraints& constraints, Index term, Index step) const {
  return constraints.terms[term].words[is_open(term) ? 0 : step - starts_[term]];
}

void TermProgress::write(const Constraints& constraints, Index term, Index step) {
  if (is_open(term)) starts_[term] = step;
  ++tokens_written_;
  last_end_ = starts_[term] + std::ssize(constraints.terms[term].words);
  current_ = last_end_ > step + 1 ? term : kNone;
}

}  // namespace onmt
