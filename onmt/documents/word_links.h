// Which part of a source sentence each word of its translation comes from.
#pragma once

#include <vector>

#include "onmt/documents/sentence.h"

namespace onmt {

// Terms and words copied from the source overrule the attention, which is noisy.
class WordLinks {
 public:
  // A word that was copied is divided at `cuts`, which are sorted places in the source, so that
  // tags may go inside it. Words within `ignored`, which is sorted, are left out.
  WordLinks(const Sentence& source, const AlignedText& target, const std::vector<std::size_t>& cuts,
            const std::vector<TextSpan>& ignored);

  // The number of target words. A term counts as one word.
  std::size_t size() const { return words_.size(); }
  TextSpan word(std::size_t t) const { return words_[t].span; }
  // The share, from 0 to 1, of target word t that is aligned with that span of the source.
  float share(std::size_t t, TextSpan source) const;

 private:
  struct Word {
    TextSpan span;
    TextSpan origin;            // The source span of a term or a copied word.
    std::vector<float> totals;  // Otherwise, cumulative weights over the source words.
  };

  void add_copy(TextSpan span, TextSpan origin, const std::vector<std::size_t>& cuts);

  std::vector<TextSpan> source_words_;
  std::vector<Word> words_;
};

}  // namespace onmt
