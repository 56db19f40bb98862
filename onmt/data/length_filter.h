#pragma once

#include <map>

#include "onmt/data/pair_stream.h"

namespace onmt {

// Drops tokenized pairs that are too long, and can tell which limit would have kept them.
class LengthFilter {
 public:
  explicit LengthFilter(BySide<Index> limits) : limits_(limits) {}

  bool accepts(const SentencePair& pair);
  Index dropped() const { return dropped_; }

  // Fails if nothing was kept, and warns if much was lost.
  void check_losses() const;

 private:
  Index limit_keeping(double share) const;

  BySide<Index> limits_;
  std::map<Index, Index> pairs_by_length_;  // Of the longer side.
  Index seen_ = 0;
  Index dropped_ = 0;
};

}  // namespace onmt
