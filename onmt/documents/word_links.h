// Which part of a source sentence each word of its translation comes from.
#pragma once

#include <vector>

#include "onmt/documents/sentence.h"

namespace onmt {

// Attention is noisy, so terms and words that are spelled alike overrule it.
class WordLinks {
 public:
  // A word that was copied is divided at `cuts`, which are sorted places in the source, so that
  // tags may go inside it. Words within `ignored`, which is sorted, are left out.
  WordLinks(const Sentence& source, const AlignedText& target, const std::vector<std::size_t>& cuts,
            const std::vector<TextSpan>& ignored);

  // A term is one word.
  std::size_t size() const { return words_.size(); }
  TextSpan word(std::size_t t) const { return words_[t].span; }
  // How much of the word, from 0 to 1, comes from that part of the source.
  float share(std::size_t t, TextSpan source) const;

 private:
  struct Word {
    TextSpan span;
    TextSpan origin;            // If it is known for sure.
    std::vector<float> totals;  // Otherwise, the weight on the first 0, 1, 2... source words.
  };

  void add_copy(TextSpan span, TextSpan origin, const std::vector<std::size_t>& cuts);

  std::vector<TextSpan> source_words_;
  std::vector<Word> words_;
};

}  // namespace onmt
