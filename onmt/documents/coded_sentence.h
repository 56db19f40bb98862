// One sentence of a text: the plain text for the model, and the inline codes (markup) to put back.
#pragma once

#include <string>
#include <vector>

#include "onmt/documents/coded_text.h"

namespace onmt {

// What the model does not see of a sentence.
struct SentenceMarkup {
  std::vector<InlineCode> codes;  // Spans refer to the sentence, and partners to this list.
  // Each number that a no-break space follows, and that space.
  std::vector<std::pair<std::string, std::string>> bound_numbers;
};

struct CodedSentence {
  Sentence sentence;
  SentenceMarkup markup;
};

// `span` is the sentence's span in the plain text, and `codes` is the index range of its codes.
CodedSentence extract_sentence(const CodedText& text, TextSpan span, TextSpan codes,
                               const PassageOptions& options);

// Returns the translation with the sentence's codes put back.
std::string restore_codes(const Sentence& sentence, const SentenceMarkup& markup,
                          AlignedText translation, const Escaping& escaping);

}  // namespace onmt
