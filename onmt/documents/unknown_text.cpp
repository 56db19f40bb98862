#include "onmt/documents/unknown_text.h"

#include <unicode/uchar.h>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

using Knows = std::function<bool(std::string_view)>;

bool has_property(char32_t character, UProperty property) {
  return u_hasBinaryProperty(UChar32(character), property) != 0;
}

// Pictographs below U+2300, such as © and ↔, are signs of ordinary text.
bool starts_emoji(char32_t c) {
  return (c >= 0x2300 && has_property(c, UCHAR_EXTENDED_PICTOGRAPHIC)) ||
         has_property(c, UCHAR_REGIONAL_INDICATOR);
}

template <class Test>
std::size_t length_while(std::string_view text, std::size_t at, const Test& test) {
  std::size_t end = at;
  while (end < text.size() && test(end)) end += first_character(text.substr(end)).size();
  return end - at;
}

// A run of Chinese, Japanese or Thai is a whole clause, which one rare character must not condemn.
UnknownText unknown_letters_at(std::string_view text, std::size_t at, const Knows& knows) {
  const bool has_spaces = is_word_character(character_at(text, at));
  const std::size_t length = length_while(text, at, [&](std::size_t i) {
    const char32_t c = character_at(text, i);
    if (i == at || is_invisible(text, i)) return true;
    if (c == 0xFE0F) return false;
    if (has_spaces) return are_one_word(character_at(text, at), c);
    return !is_word_character(c) && (U_GET_GC_MASK(UChar32(c)) & (U_GC_L_MASK | U_GC_M_MASK)) != 0;
  });
  const std::string word = to_nfc(text.substr(at, length));
  std::size_t letters = 0, unknown = 0, unknown_in_lower_case = 0;
  bool has_lower_case = false;
  for_each_character(word, [&](std::string_view c) {
    if (!is_letter(character_at(c, 0))) return;
    ++letters;
    has_lower_case = has_lower_case || u_islower(UChar32(character_at(c, 0))) != 0;
    if (knows(c)) return;
    ++unknown;
    if (!knows(to_lower(c))) ++unknown_in_lower_case;
  });
  if (!has_lower_case) unknown = unknown_in_lower_case;  // Capitals are read in lower case.
  const bool is_unknown = has_spaces ? unknown > 0 : 2 * unknown > letters;
  return {is_unknown ? UnknownText::Kind::word : UnknownText::Kind::none, length};
}

}  // namespace

UnknownText unknown_text_at(std::string_view text, std::size_t at, const Knows& knows) {
  using enum UnknownText::Kind;
  const std::string_view character = first_character(text.substr(at));
  const char32_t c = character_at(character, 0), before = character_before(text, at);
  if (SyntaxCursor key(text, at);
      key.take_one_of("0123456789#*") && (key.take("\uFE0F\u20E3") || key.take("\u20E3")))
    return {mark, key.length()};  // A keycap emoji.
  const bool is_emoji_part = c > 0x7F && has_property(c, UCHAR_EMOJI_COMPONENT);
  if ((is_letter(c) || is_word_character(c)) && !is_emoji_part)
    return unknown_letters_at(text, at, knows);
  const std::string_view plain = plain_punctuation(c);
  if (c == ' ' || knows(character) || is_blank(character) || is_invisible(text, at) ||
      (!plain.empty() && knows(plain.substr(0, 1))) || has_property(c, UCHAR_S_TERM) ||
      c == 0x200C || c == 0x200D)
    return {none, character.size()};

  std::size_t length = length_while(text, at, [&](std::size_t i) {
    const char32_t next = character_at(text, i);
    return i == at || next == c || (starts_emoji(c) && starts_emoji(next)) ||
           (next > 0x7F && has_property(next, UCHAR_EMOJI_COMPONENT));
  });
  const bool follows_word = is_word_character(before);
  if (follows_word && is_word_character(character_at(text, at + length))) return {word, length};
  if (starts_emoji(c) || is_emoji_part || follows_word || u_ispunct(UChar32(c)) != 0)
    return {mark, length};

  // A sign takes its number along, as in €1,200.50.
  length += length_while(text, at + length, [&](std::size_t i) {
    return SyntaxCursor::is_digit(text[i]) ||
           ((text[i] == '.' || text[i] == ',') && is_digit(character_at(text, i + 1)));
  });
  return {word, length};
}

}  // namespace onmt
