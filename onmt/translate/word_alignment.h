// Turns the model's attention between tokens into an alignment between words.
#pragma once

#include <span>

#include "onmt/base/function_ref.h"
#include "onmt/search/beam.h"
#include "onmt/translate/segment.h"

namespace onmt {

// The word's text; for a stand-in, the protected span that it replaces. `span_of` gives the span of
// each of the sentence's terms in `text`.
std::string display_word(TextSpan word, std::string_view text, const Sentence& sentence,
                         FunctionRef<TextSpan(std::size_t term)> span_of);

// The byte span of each token in the text that it was split from.
std::vector<TextSpan> find_tokens(std::span<const std::string> tokens, std::string_view text,
                                  const Tokenizer& tokenizer);

// Fills in the translation's words, their weights and their confidences.
void align_words(const Hypothesis& hypothesis, std::span<const TextSpan> source_tokens,
                 std::span<const TextSpan> target_tokens, const Sentence& sentence,
                 Translation& translation);

}  // namespace onmt
