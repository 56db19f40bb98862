// UTF-8 characters, white space and normalisation.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace onmt {

// The length of the longest prefix that is valid UTF-8.
std::size_t valid_utf8_length(std::string_view text);
void append_utf8(char32_t character, std::string& text);

// Invalid bytes become U+FFFD.
std::u32string code_points(std::string_view text);

inline bool starts_a_character(char byte) { return (byte & 0xC0) != 0x80; }
// `text` must not be empty.
std::string_view first_character(std::string_view text);

template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    visit(character);
    text.remove_prefix(character.size());
  }
}

// A number for the Unicode script of the text's first character. Kana count as Han, since Japanese
// words mix them. A combining mark has kAnyScript, and digits and punctuation have kCommonScript.
using Script = int;
inline constexpr Script kCommonScript = 0, kAnyScript = 1;
Script script_of(std::string_view text);

std::string to_nfc(std::string_view text);
// Applies no language's special rules.
std::string to_lower(std::string_view text);

// Trims white space, and makes each inner run one space. White space is Unicode's White_Space
// (tabs, no-break spaces, line separators...) and U+001C to U+001F, as in Python's str.split().
std::string with_single_spaces(std::string_view text);
bool is_blank(std::string_view text);

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// Calls `visit` with each part of `text` between separators, empty parts left out.
template <class Visit>
void for_each_part(std::string_view text, char separator, const Visit& visit) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) visit(text.substr(start, end - start));
    start = end + 1;
  }
}

}  // namespace onmt
