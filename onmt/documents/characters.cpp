#include "onmt/documents/characters.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "onmt/base/unicode.h"

namespace onmt {
namespace {

std::size_t start_of_previous(std::string_view text, std::size_t position) {
  do {
    --position;
  } while (position > 0 && !starts_a_character(text[position]));
  return position;
}

}  // namespace

char32_t character_at(std::string_view text, std::size_t position) {
  if (position >= text.size()) return 0;
  if (std::uint8_t(text[position]) < 0x80) return std::uint8_t(text[position]);
  return code_points(first_character(text.substr(position)))[0];
}

char32_t character_before(std::string_view text, std::size_t position) {
  return position == 0 ? 0 : character_at(text, start_of_previous(text, position));
}

bool is_cjk(char32_t character) {
  if (character < 0x2E80) return false;
  const int width = u_getIntPropertyValue(UChar32(character), UCHAR_EAST_ASIAN_WIDTH);
  if (width == U_EA_FULLWIDTH) return true;
  return uscript_hasScript(UChar32(character), USCRIPT_HAN) != 0 ||
         uscript_hasScript(UChar32(character), USCRIPT_HIRAGANA) != 0 ||
         uscript_hasScript(UChar32(character), USCRIPT_KATAKANA) != 0;
}

bool is_word_character(char32_t character) {
  const auto code = UChar32(character);
  if ((U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) == 0) return false;
  // Thai, Lao, Khmer and Burmese are the scripts whose line breaks need a dictionary.
  return code < 0x80 || (!is_cjk(character) &&
                         u_getIntPropertyValue(code, UCHAR_LINE_BREAK) != U_LB_COMPLEX_CONTEXT);
}

bool are_one_word(char32_t left, char32_t right) {
  const auto is_hangul = [](char32_t c) { return c >= 0xAC00 && c <= 0xD7A3; };
  return is_word_character(left) && is_word_character(right) && is_hangul(left) == is_hangul(right);
}

bool stands_as_term(std::string_view text, TextSpan span) {
  constexpr std::size_t kShortestStem = 4, kShortestCompoundPart = 6, kLongestEnding = 2;
  if (is_inside_word(text, span.begin)) return false;
  if (!is_inside_word(text, span.end)) return true;
  std::size_t ending = 0;
  for (std::size_t at = span.end; is_inside_word(text, at);
       at += U8_LENGTH(character_at(text, at)), ++ending)
    if (u_islower(UChar32(character_at(text, at))) == 0) return false;
  const std::size_t letters = code_points(span.of(text)).size();
  return is_letter(character_before(text, span.end)) &&
         letters >= (ending <= kLongestEnding ? kShortestStem : kShortestCompoundPart);
}

bool is_letter(char32_t character) { return u_isalpha(UChar32(character)) != 0; }

bool is_digit(char32_t character) { return u_isdigit(UChar32(character)) != 0; }

bool is_invisible(std::string_view text, std::size_t position) {
  if (std::uint8_t(text[position]) < 0x80) return false;
  const char32_t c = character_at(text, position);
  if (c != 0x200C && c != 0x200D)
    return c == 0xAD || c == 0x200B || c == 0x2060 || c == 0xFEFF ||
           u_hasBinaryProperty(UChar32(c), UCHAR_BIDI_CONTROL) != 0;
  const auto spells_with_joiners = [](char32_t neighbour) {
    const auto code = UChar32(neighbour);
    return u_getIntPropertyValue(code, UCHAR_INDIC_SYLLABIC_CATEGORY) != U_INSC_OTHER
               ? neighbour >= 0x900 && neighbour < 0x2000
               : uscript_hasScript(code, USCRIPT_ARABIC) != 0 ||
                     u_hasBinaryProperty(code, UCHAR_EXTENDED_PICTOGRAPHIC) != 0;
  };
  return !spells_with_joiners(character_before(text, position)) &&
         !spells_with_joiners(character_at(text, position + U8_LENGTH(c)));
}

std::string_view plain_punctuation(char32_t character) {
  const auto is_among = [&](std::u32string_view set) { return set.find(character) < set.size(); };
  if (is_among(U"“”„«»")) return "\"";
  if (is_among(U"‘’‚‹›´")) return "'";
  if (is_among(U"‐‑‒–—―−")) return "-";
  return character == U'…' ? "..." : "";
}

bool has_letter(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at)
    if (starts_a_character(text[at]) && u_isalpha(UChar32(character_at(text, at))) != 0)
      return true;
  return false;
}

bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

TextSpan trimmed(std::string_view text, TextSpan span) {
  while (span.size() > 0 && is_blank(first_character(span.of(text))))
    span.begin += first_character(span.of(text)).size();
  while (span.size() > 0) {
    const TextSpan last{std::max(span.begin, start_of_previous(text, span.end)), span.end};
    if (!is_blank(last.of(text))) break;
    span.end = last.begin;
  }
  return span;
}

bool is_listed(std::string_view word, std::string_view list) {
  return word.size() < list.size() &&
         list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

}  // namespace onmt
