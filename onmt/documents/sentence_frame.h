// One sentence of a marked text: what the model gets, and what has to be put back.
#pragma once

#include <string>
#include <vector>

#include "onmt/documents/marked_text.h"

namespace onmt {

struct FramedSentence {
  Sentence sentence;
  std::vector<Mark> marks;  // With spans in the sentence, and partners among themselves.
};

// `span` is of the plain text, and `marks` numbers those that go with it.
FramedSentence frame_sentence(const MarkedText& text, TextSpan span, TextSpan marks,
                              const PassageOptions& options);

// The translation with the sentence's marks in it.
std::string restore_marks(const Sentence& sentence, const std::vector<Mark>& marks,
                          AlignedText translation, const Escaping& escaping);

}  // namespace onmt
