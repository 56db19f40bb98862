// Models translate capitals badly, so such a sentence goes to the model in the usual case.
#pragma once

#include "onmt/translate/segment.h"

namespace onmt {

// Whether the text is written in capitals. A lone abbreviation such as NASA is not.
bool is_in_capitals(std::string_view text);

// Gives each word the case in which the model knows it best. The size of each word stays the same.
void restore_usual_case(std::string& text, const Codec& codec, const std::string& language);

// A vocabulary may lack a capital, as T5's lacks Ä, so that the model writes <unk> for it. Returns
// the capital whose lower case makes the longest piece with `rest`. Empty if none stands out.
std::string unwritable_capital_before(const std::string& rest, const Codec& codec);

// Terms stay as they are written.
void put_in_capitals(Translation& translation, const std::string& language);

}  // namespace onmt
