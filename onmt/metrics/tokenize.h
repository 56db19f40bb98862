// BLEU's standard tokenizers. Their quirks are kept, so that scores match published scores.
#pragma once

#include "onmt/metrics/characters.h"

namespace onmt::metrics {

enum class Tokenization {
  v13a,           // NIST's mteval-v13a, which splits off ASCII punctuation.
  international,  // mteval-v14, which splits off Unicode's punctuation and symbols.
  chinese,        // v13a's rules, with every Chinese character as a word.
  characters,
  spaces,
};

// sacreBLEU's choice for that language, except that Japanese, for which it needs MeCab, and other
// languages without spaces between words are scored by characters.
Tokenization tokenization_for(std::string_view language);

// Returns the text with white space between its tokens.
Text tokenize(TextView text, Tokenization tokenization);

}  // namespace onmt::metrics
