#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/base/random.h"
#include "onmt/text/codec.h"

namespace onmt {

// Splits a sentence anew, at random: by BPE-dropout (Provilkov et al., 2020), or from a unigram
// model's distribution (Kudo, 2018). SentencePiece's own sampling draws from a hidden generator,
// which a resumed run could not restore.
class SubwordSampler {
 public:
  // `strength` is the chance of dropping a merge, or the exponent of the unigram probabilities.
  SubwordSampler(Codec codec, double strength);

  // False for words and for characters, which have only one split.
  bool has_choices() const { return longest_piece_ > 1; }

  // Appends ids that spell the same text.
  void sample(std::span<const TokenId> ids, Random& random, std::vector<TokenId>& out) const;

 private:
  // Byte offsets into a word, both of its ends included.
  using Cuts = std::vector<std::size_t>;

  float score_of(std::string_view word, std::size_t from, std::size_t to) const;
  Cuts merge_with_dropout(std::string_view word, Cuts cuts, Random& random) const;
  Cuts draw_from_lattice(std::string_view word, const Cuts& characters, Random& random) const;
  void append_pieces(std::string_view word, Random& random, std::string& pieces) const;

  Codec codec_;
  float strength_;
  bool is_unigram_ = false;
  TokenTable pieces_;
  std::vector<float> scores_;
  Index longest_piece_ = 0;  // In characters.
};

}  // namespace onmt
