// What onmt-preprocess writes and onmt-train reads. docs/formats.md lists its arrays.
#pragma once

#include <future>
#include <string>
#include <string_view>
#include <thread>

#include "onmt/data/corpus.h"
#include "onmt/data/side.h"
#include "onmt/io/archive.h"
#include "onmt/text/codec.h"
#include "onmt/text/direction.h"

namespace onmt {

inline constexpr ArchiveFormat kDatasetFormat = {"onmt-data", 1, "data set", "onmt-preprocess"};
inline constexpr const char* kDatasetSuffix = "-train.onmt";

// A memory-mapped training and validation corpus, neither of them empty. A small file is checked
// completely on opening. For a large file, a background thread verifies the checksum, and pairs are
// checked as they are read.
class Dataset {
 public:
  static constexpr Index kSmallBytes = 256 << 20;

  // Takes the file X-train.onmt, its prefix X, or OpenNMT's name X-train.t7.
  explicit Dataset(const std::string& name, Index small_bytes = kSmallBytes);

  Index train_size() const { return train_.size(); }
  std::vector<TokenPair> train_pairs(Index first, Index count) const;
  // Drops the training pairs' pages from resident memory. The pairs stay readable.
  void release_train() const;
  // Throws if the checksum has turned out wrong, or the file has been overwritten.
  void check_integrity(bool waits) const;

  // Data for a language model: each pair's source equals its target.
  bool is_monolingual() const { return !archive_.contains("valid.source"); }
  // Describes the first pair whose sides differ in length: "the pair at line 17 of the training
  // source".
  std::optional<std::string> first_unequal_pair() const;

  const Corpus& valid() const { return valid_; }
  // The target line as the user wrote it, for scoring.
  std::string_view valid_reference(Index pair) const;

  // The codecs of the ids that the data set returns.
  const BySide<Codec>& codecs() const { return codecs_; }
  const Codec& source_codec() const { return codecs_[kSource]; }
  const Codec& target_codec() const { return codecs_[kTarget]; }
  // Whether an id means the same on both sides.
  bool shares_vocabulary() const { return source_codec() == target_codec(); }

  // After recode(), pairs come in the ids of `codecs`. If the subwords differ from the stored ones,
  // each pair is tokenized again when it is read. The pairs include the codecs' prompt.
  bool can_recode(const BySide<Codec>& codecs) const;
  void recode(const BySide<Codec>& codecs);
  const Prompt& prompt() const { return prompt_; }

  // Equal for data sets of equal contents.
  std::string fingerprint() const { return archive_.metadata("checksum"); }
  const std::string& path() const { return archive_.path(); }

 private:
  void append_ids(Side side, std::span<const TokenId> stored, std::vector<TokenId>& out) const;
  void recode_valid(Side side);
  void recode_pair(TokenPair& pair) const;
  Corpus open_corpus(const std::string& name) const;
  void check_pairs(const std::string& name, Index first, Index count) const;

  Archive archive_;
  BySide<Codec> stored_;
  BySide<Codec> codecs_;
  Prompt prompt_;
  BySide<bool> is_split_again_{};
  BySide<bool> is_recoded_{};
  BySide<std::vector<TokenId>> recoded_valid_;
  BySide<std::vector<Index>> recoded_valid_offsets_;
  Corpus train_;
  Corpus valid_;
  Ragged<char> references_;
  std::shared_future<void> verified_;
  std::jthread verifier_;
};

}  // namespace onmt
