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
// Korean attaches particles to numbers and foreign words, so a change of script there ends a word.
bool are_one_word(char32_t left, char32_t right);
inline bool is_inside_word(std::string_view text, std::size_t position) {
  return are_one_word(character_before(text, position), character_at(text, position));
}
// Whether the text has a term at that span, as whole words or with a grammatical ending: "Chinas"
// has "China". A long term may start a compound too.
bool stands_as_term(std::string_view text, TextSpan span);
bool is_letter(char32_t character);
bool is_digit(char32_t character);

// Whether the character at `position` only guides layout, as a soft hyphen does. Joiners do not
// count where they are spelling: in Arabic and Indic scripts, and in emoji.
bool is_invisible(std::string_view text, std::size_t position);
// ASCII for a typographic quotation mark, dash or ellipsis. Empty for any other character.
std::string_view plain_punctuation(char32_t character);

bool has_letter(std::string_view text);
bool has_digit(std::string_view text);  // From 0 to 9 only.
// The span without the white space at its ends.
TextSpan trimmed(std::string_view text, TextSpan span);

// Whether `word` is in a list that has a space before and after each of its words.
bool is_listed(std::string_view word, std::string_view list);

}  // namespace onmt
