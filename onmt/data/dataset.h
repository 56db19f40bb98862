// What onmt-preprocess writes and onmt-train reads. docs/data.md lists its arrays.
#pragma once

#include <string>
#include <string_view>

#include "onmt/base/archive.h"
#include "onmt/data/corpus.h"
#include "onmt/text/codec.h"

namespace onmt {

inline constexpr ArchiveFormat kDatasetFormat = {"onmt-data", 1, "data set", "onmt-preprocess"};
inline constexpr const char* kDatasetSuffix = "-train.onmt";

// Memory-mapped. Every offset and id is checked on opening, and neither corpus is empty.
class Dataset {
 public:
  // Takes the file X-train.onmt, its prefix X, or OpenNMT's spelling X-train.t7.
  explicit Dataset(const std::string& name);

  const Corpus& train() const { return train_; }
  const Corpus& valid() const { return valid_; }
  // The target line as the user wrote it, for BLEU.
  std::string_view valid_reference(Index pair) const;

  const Codec& source_codec() const { return source_codec_; }
  const Codec& target_codec() const { return target_codec_; }
  // Whether an id means the same on both sides.
  bool shares_vocabulary() const { return source_codec_ == target_codec_; }

  // Equal for data sets of equal contents.
  std::string fingerprint() const { return archive_.metadata("checksum"); }
  const std::string& path() const { return archive_.path(); }

 private:
  Corpus open_corpus(const std::string& name) const;

  Archive archive_;
  Codec source_codec_;
  Codec target_codec_;
  Corpus train_;
  Corpus valid_;
  Ragged<char> references_;
};

}  // namespace onmt
