#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/base/random.h"
#include "onmt/text/codec.h"

namespace onmt {

// Subword regularisation: resegments a sentence at random, by BPE-dropout (Provilkov et al., 2020)
// or by sampling from a unigram model (Kudo, 2018). SentencePiece's own sampling uses a hidden
// random generator, which a resumed run could not restore.
class SubwordSampler {
 public:
  // `strength` is the probability of dropping a merge, or the exponent of unigram probabilities.
  SubwordSampler(Codec codec, double strength);

  // False for words and for characters, which have only one split.
  bool has_choices() const { return longest_piece_ > 1; }

  // Appends another segmentation of the same text to `out`.
  void sample(std::span<const TokenId> ids, Random& random, std::vector<TokenId>& out) const;

 private:
  // The boundaries of a word's pieces as byte offsets, including 0 and the word's size.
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
