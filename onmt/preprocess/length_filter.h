#pragma once

#include <map>
#include <optional>

#include "onmt/preprocess/pair_filter.h"

namespace onmt {

// Drops tokenized pairs that are too long or of unlike lengths.
//
// Where no limit is given it is kUsualLimit, or as much more as keeps 99% of the pairs. That is
// known only at the end, so pairs above kUsualLimit wait for choose_limits().
class LengthFilter {
 public:
  static constexpr Index kUsualLimit = 250;
  static constexpr Index kHighestLimit = 1024;

  LengthFilter(BySide<std::optional<Index>> limits, const FilterOptions& options,
               CorpusReport& report)
      : given_(limits),
        max_ratio_(options.check_plength ? 1 : options.max_length_ratio),
        report_(report) {}

  enum class Verdict { keep, drop, wait };
  Verdict judge(const SentencePair& pair);

  // After all pairs have been judged.
  void choose_limits();
  void drop_as_too_long();
  bool fits(const SentencePair& pair) const { return fits(pair, chosen_limit_); }

  // Fails if nothing was kept, and warns if much was lost.
  void check_losses() const;

 private:
  bool fits(const SentencePair& pair, Index limit_unless_given) const;
  Index limit_keeping(double share) const;

  BySide<std::optional<Index>> given_;
  Index chosen_limit_ = kUsualLimit;
  double max_ratio_;
  CorpusReport& report_;
  std::map<Index, Index> pairs_by_length_;  // Of the longer side.
  Index seen_ = 0;
  Index dropped_ = 0;
};

}  // namespace onmt
