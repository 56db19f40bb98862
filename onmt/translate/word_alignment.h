// From the tokens that a model sees to the words that people do.
#pragma once

#include <span>

#include "onmt/search/beam.h"
#include "onmt/translate/translation.h"

namespace onmt {

// Runs of letters and digits; any other character but a space; and each character of a script that
// has no spaces.
std::vector<TextSpan> words_in(std::string_view text);

// Where each token stands in the text that it was split from, or joined into.
std::vector<TextSpan> find_tokens(std::span<const std::string> tokens, std::string_view text,
                                  const Tokenizer& tokenizer);

// Fills in the translation's words, their weights and their confidences.
void align_words(const Hypothesis& hypothesis, std::span<const TextSpan> source_tokens,
                 std::span<const TextSpan> target_tokens, const Sentence& sentence,
                 Translation& translation);

}  // namespace onmt
