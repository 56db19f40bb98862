// The target words that are worth scoring for a sentence: the frequent ones, and each source word's
// likely translations.
#pragma once

#include <span>
#include <vector>

#include "onmt/data/corpus.h"
#include "onmt/io/archive.h"
#include "onmt/text/codec.h"

namespace onmt {

class Shortlist {
 public:
  static constexpr std::string_view kArrayPrefix = "shortlist.";

  struct Sizes {
    Index frequent_words = 512;
    Index translations = 30;  // Kept for each source word.
  };

  // Learns the translations with IBM model 1 (Brown et al., 1993).
  static Shortlist learn(std::span<const TokenPair> pairs, const Codec& source, const Codec& target,
                         const Sizes& sizes);

  static bool is_in(const Archive& archive) { return archive.contains("shortlist.frequent"); }
  static Shortlist load(const Archive& archive, const Codec& source, const Codec& target);
  // Copies nothing, so the shortlist must outlive the writing of the archive.
  void store(ArchiveWriter& archive) const;

  // Ascending. All special tokens come first, so the index of each equals its id.
  const std::vector<TokenId>& frequent() const { return frequent_; }
  // The translations of `source` and the `needed` words, without the frequent words. Ascending.
  std::vector<TokenId> more_for(std::span<const TokenId> source, std::vector<TokenId> needed) const;

 private:
  std::vector<TokenId> frequent_;
  std::vector<Index> offsets_;  // Each source word's start in translations_.
  std::vector<TokenId> translations_;
};

}  // namespace onmt
