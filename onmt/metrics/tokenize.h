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

// Chinese gets its own tokenizer, as in sacreBLEU. Other languages without spaces between words,
// such as Japanese, are scored by characters. All the rest get v13a.
Tokenization tokenization_for(std::string_view language);

// Returns the text with white space between its tokens.
Text tokenize(TextView text, Tokenization tokenization);

}  // namespace onmt::metrics
