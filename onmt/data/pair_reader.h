#pragma once

#include <string>

#include "onmt/data/pair_stream.h"
#include "onmt/text/line_reader.h"

namespace onmt {

// The pairs of two files whose lines correspond, without those that have an empty side. Refuses
// files that differ in length by more than blank lines at the end, or that hold no pair.
class PairReader : public PairStream {
 public:
  explicit PairReader(const BySide<std::string>& paths);

  bool next(SentencePair& pair) override;

  // Pairs left out so far, not counting blank lines at the end of both files.
  Index empty_count() const { return last_line_with_text_ - pair_count_; }

 private:
  void check_the_end(Side longer, std::string line);

  BySide<LineReader> readers_;
  Index pair_count_ = 0;
  Index last_line_with_text_ = 0;
};

}  // namespace onmt
