#pragma once

#include <span>
#include <string_view>

#include "onmt/formats/pair_stream.h"

namespace onmt {

enum class Drop { empty, too_long, length_ratio, untranslated, duplicate, unrelated, held_out };

// Statistics of a corpus: pairs kept and dropped, lengths and unknown tokens.
class CorpusReport {
 public:
  void add(const SentencePair& pair);
  Index kept() const { return pairs_; }
  void drop(Drop reason, Index pairs = 1) { dropped_.at(int(reason)) += pairs; }
  // Also warns if one reason dropped over 10% of the pairs. LengthFilter warns of long pairs.
  void log(std::string_view title, std::span<const Side> sides) const;
  // "3 with an empty side and 0 too long"
  std::string drops() const;

 private:
  struct Totals {
    Index tokens = 0;
    Index unknown = 0;
    Index longest = 0;
  };

  Index pairs_ = 0;
  std::array<Index, 7> dropped_{};
  BySide<Totals> totals_;
};

}  // namespace onmt
