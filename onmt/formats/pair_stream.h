// The interface of all corpus readers, and a parallel loop over their sentence pairs.
#pragma once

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
  std::string context;  // A PO entry's msgctxt.
  bool is_bad = false;  // The pair is to be skipped.
};

class PairStream {
 public:
  virtual ~PairStream() = default;

  // Sets the pair's line and text. False at the end.
  virtual bool next(SentencePair& pair) = 0;

  // The file's names for its two sides, if it has any. Known once a pair has been read.
  virtual BySide<std::string> side_names() const { return {}; }
  // True if the format defines those names as language codes, as TMX does and CSV does not.
  virtual bool names_are_languages() const { return false; }
  // The fields of InputForm. The frame size is known once a frame has been read.
  virtual std::string column_layout() const { return ""; }
  virtual Index frame_size() const { return 0; }
  virtual void expect_frame_size(Index /*size*/) {}
};

using PairBlock = std::vector<SentencePair>;

// Reads the stream in blocks. Runs `prepare` on a block's pairs in parallel while the next block is
// read, then `consume` on the block. At most two blocks are in memory.
void for_each_block(PairStream& stream, ThreadPool& pool, FunctionRef<void(SentencePair&)> prepare,
                    FunctionRef<void(const PairBlock&)> consume);

}  // namespace onmt
