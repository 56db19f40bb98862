#pragma once

#include <string>

#include "onmt/formats/pair_stream.h"
#include "onmt/preprocess/scratch_file.h"

namespace onmt {

// Keeps pairs on disk for a later pass, so that the user's files are read once and may be pipes.
class PairSpool : public PairStream {
 public:
  explicit PairSpool(const std::string& output_prefix) : file_(output_prefix) {}

  void add(const SentencePair& pair);
  // Call between the last add() and the first next().
  void rewind() { file_.rewind(); }
  bool next(SentencePair& pair) override;

 private:
  ScratchFile file_;
};

}  // namespace onmt
