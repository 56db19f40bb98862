#pragma once

#include <string_view>

#include "onmt/data/pair_stream.h"

namespace onmt {

// What became of a corpus: pairs kept and dropped, lengths and unknown tokens.
class CorpusReport {
 public:
  void add(const SentencePair& pair);
  void log(std::string_view title, Index empty_pairs, Index long_pairs) const;

 private:
  struct Totals {
    Index tokens = 0;
    Index unknown = 0;
    Index longest = 0;
  };

  Index pairs_ = 0;
  BySide<Totals> totals_;
};

}  // namespace onmt
