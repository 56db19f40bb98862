#pragma once

#include <map>

#include "onmt/data/pair_filter.h"

namespace onmt {

// Drops tokenized pairs that are too long or of unlike lengths, and can tell which limit would
// have kept the long ones.
class LengthFilter {
 public:
  LengthFilter(BySide<Index> limits, const FilterOptions& options, CorpusReport& report)
      : limits_(limits),
        most_ratio_(options.check_plength ? 1 : options.max_length_ratio),
        report_(report) {}

  bool accepts(const SentencePair& pair);

  // Fails if nothing was kept, and warns if much was lost.
  void check_losses() const;

 private:
  Index limit_keeping(double share) const;

  BySide<Index> limits_;
  double most_ratio_;
  CorpusReport& report_;
  std::map<Index, Index> pairs_by_length_;  // Of the longer side.
  Index seen_ = 0;
  Index dropped_ = 0;
};

}  // namespace onmt
