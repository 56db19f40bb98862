// Tokens as OpenNMT writes them, with joiners and the case feature.
#pragma once

#include <string>
#include <string_view>

#include "onmt/text/bpe_codes.h"
#include "onmt/text/word_splitter.h"

namespace onmt {

// Appends the word's tokens, each followed by `features`, its case and a space. `codes` may be
// null.
void append_annotated(const Word& word, const WordRules& rules, const BpeCodes* codes,
                      std::string_view features, std::string& tokens);

// Takes the joiners off a token, and gives it its case, if there is one.
Word read_annotated(std::string_view token, const WordRules& rules, std::string_view casing);

}  // namespace onmt
