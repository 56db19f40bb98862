#pragma once

#include <span>
#include <vector>

#include "onmt/data/corpus.h"

namespace onmt {

struct LexiconEntry {
  TokenId word;
  float probability;
};

// For each source word, its translations, likeliest first.
using Lexicon = std::vector<std::vector<LexiconEntry>>;

// IBM model 1. Memory grows with the tokens and the vocabularies, and not with the pairs of words.
Lexicon learn_lexicon(std::span<const TokenPair> pairs, Index source_words, Index target_words);

}  // namespace onmt
