#pragma once

#include <map>
#include <optional>

#include "onmt/preprocess/pair_filter.h"

namespace onmt {

// Drops tokenized pairs that are too long, or whose sides differ too much in length.
//
// Without a given limit, the limit is kDefaultLimit, raised as needed to keep 99% of the pairs.
// That is known only at the end, so longer pairs get Verdict::wait until choose_limits().
class LengthFilter {
 public:
  static constexpr Index kDefaultLimit = 250;
  static constexpr Index kMaxAutomaticLimit = 1024;

  LengthFilter(BySide<std::optional<Index>> limits, const FilterOptions& options,
               CorpusReport& report)
      : given_(limits),
        max_ratio_(options.check_plength ? 1 : options.max_length_ratio),
        report_(report) {}

  enum class Verdict { keep, drop, wait };
  Verdict judge(const SentencePair& pair);

  // Call after all pairs have been judged. Then fits() decides the waiting pairs.
  void choose_limits();
  void drop_as_too_long();
  bool fits(const SentencePair& pair) const { return fits(pair, chosen_limit_); }

  // Throws if no pair was kept, and warns if many were dropped.
  void check_losses() const;

 private:
  bool fits(const SentencePair& pair, Index limit_unless_given) const;
  Index limit_keeping(double share) const;

  BySide<std::optional<Index>> given_;
  Index chosen_limit_ = kDefaultLimit;
  double max_ratio_;
  CorpusReport& report_;
  std::map<Index, Index> pairs_by_length_;  // By the length of the longer side.
  Index seen_ = 0;
  Index dropped_ = 0;
};

}  // namespace onmt
