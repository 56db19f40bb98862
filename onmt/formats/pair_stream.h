// Parallel text on its way through preprocessing, a block at a time.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "onmt/base/function_ref.h"
#include "onmt/base/thread_pool.h"
#include "onmt/data/side.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

struct SentencePair {
  Index line = 0;
  BySide<std::string> text;
  BySide<std::vector<TokenId>> ids;  // Empty until the vocabularies are known.
  BySide<std::vector<TokenId>> features;
  std::vector<float> frames;  // If the source is vectors.
  std::string surface_form;   // See TokenPair.
  BySide<std::uint64_t> hashes{};
  bool is_bad = false;  // A line that is being skipped.
};

class PairStream {
 public:
  virtual ~PairStream() = default;

  // Sets the line and the text. False at the end.
  virtual bool next(SentencePair& pair) = 0;

  // What the file calls its sides, if anything. Known once a pair has been read.
  virtual BySide<std::string> side_names() const { return {}; }
  // True where the format says so. A column's name may or may not be a language.
  virtual bool names_are_languages() const { return false; }
  // As in InputForm. The size is known once a frame has been read.
  virtual std::string column_layout() const { return ""; }
  virtual Index frame_size() const { return 0; }
  virtual void expect_frame_size(Index /*size*/) {}
};

using PairBlock = std::vector<SentencePair>;

// Runs `prepare` on each pair on all threads, while one of them reads ahead, and then `consume` on
// each block, in order. Memory is that of two blocks.
void for_each_block(PairStream& stream, ThreadPool& pool, FunctionRef<void(SentencePair&)> prepare,
                    FunctionRef<void(const PairBlock&)> consume);

}  // namespace onmt
