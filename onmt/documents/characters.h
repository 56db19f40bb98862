// Questions about the characters around a place in UTF-8 text.
#pragma once

#include <string_view>

#include "onmt/documents/sentence.h"

namespace onmt {

// The code point at or before a byte offset; zero beyond either end of the text.
char32_t character_at(std::string_view text, std::size_t position);
char32_t character_before(std::string_view text, std::size_t position);

// Chinese and Japanese, with their punctuation.
bool is_cjk(char32_t character);
// A letter, digit or accent of a script that puts spaces between its words.
bool is_word_character(char32_t character);
inline bool is_inside_word(std::string_view text, std::size_t position) {
  return is_word_character(character_before(text, position)) &&
         is_word_character(character_at(text, position));
}

bool has_letter(std::string_view text);
// The span without the white space at its ends.
TextSpan trimmed(std::string_view text, TextSpan span);

// Whether `word` is in a list that has a space before and after each of its words.
bool is_listed(std::string_view word, std::string_view list);

}  // namespace onmt
