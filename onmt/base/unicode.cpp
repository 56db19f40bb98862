#include "onmt/base/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

#include <array>
#include <cstdint>

#include "onmt/base/error.h"

namespace onmt {
namespace {

// Moves `position` past one character. Negative if the bytes there are not UTF-8.
[[gnu::always_inline]] inline UChar32 next_character(std::string_view text, std::size_t& position) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  UChar32 character = 0;
  U8_NEXT(bytes, position, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
  return character;
}

// Listed here, so that a new version of ICU cannot change how a trained model splits its input.
[[gnu::always_inline]] inline bool is_white_space(UChar32 c) {
  if (c < 0x85) return (c >= 0x1C && c <= 0x20) || (c >= 0x09 && c <= 0x0D);
  return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 ||
         c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

// ICU sorts a letter's combining marks in quadratic time, so a run that no language has is
// normalised in parts.
std::size_t length_before_excess_marks(std::string_view text, const icu::Normalizer2& nfc) {
  constexpr std::size_t kMaxMarks = 256, kAlwaysQuickBytes = 2048;
  if (text.size() <= kAlwaysQuickBytes) return text.size();
  for (std::size_t position = 0, marks = 0; position < text.size();) {
    const UChar32 character = next_character(text, position);
    marks = character < 0 || nfc.hasBoundaryBefore(character) != 0 ? 0 : marks + 1;
    if (marks == kMaxMarks) return position;
  }
  return text.size();
}

}  // namespace

std::size_t valid_utf8_length(std::string_view text) {
  for (std::size_t position = 0; position < text.size();) {
    const std::size_t start = position;
    if (next_character(text, position) < 0) return start;
  }
  return text.size();
}

void append_utf8(char32_t character, std::string& text) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  std::size_t length = 0;
  U8_APPEND_UNSAFE(bytes, length, character);
  text.append(bytes.data(), length);
}

std::u32string code_points(std::string_view text) {
  std::u32string result;
  for (std::size_t position = 0; position < text.size();) {
    const UChar32 character = next_character(text, position);
    result += character < 0 ? U'\uFFFD' : char32_t(character);
  }
  return result;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string_view first_character(std::string_view text) {
  std::size_t length = 0;
  next_character(text, length);
  return text.substr(0, length);
}

Script script_of(std::string_view text) {
  static_assert(kCommonScript == USCRIPT_COMMON && kAnyScript == USCRIPT_INHERITED);
  constexpr char32_t kLongVowelMark = U'ー';
  const char32_t character = code_points(first_character(text)).front();
  UErrorCode status = U_ZERO_ERROR;
  const UScriptCode script = uscript_getScript(UChar32(character), &status);
  const bool is_kana =
      script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA || character == kLongVowelMark;
  return is_kana ? USCRIPT_HAN : script;
}

std::string to_nfc(std::string_view text) {
  if (std::ranges::all_of(text, [](std::uint8_t byte) { return byte < 0x80; }))
    return std::string(text);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  while (U_SUCCESS(status) && !text.empty()) {
    const std::size_t length = length_before_excess_marks(text, *nfc);
    nfc->normalizeUTF8(0, text.substr(0, length), sink, nullptr, status);
    text.remove_prefix(length);
  }
  if (U_FAILURE(status)) throw Error("Cannot normalise text: {}.", u_errorName(status));
  return result;
}

std::string to_lower(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
  if (U_FAILURE(status)) throw Error("Cannot change the case of text: {}.", u_errorName(status));
  return result;
}

std::string with_single_spaces(std::string_view text) {
  std::string result(text.size(), ' ');
  std::size_t length = 0;
  bool needs_space = false;
  for (std::size_t position = 0; position < text.size();) {
    std::size_t start = position;
    if (is_white_space(next_character(text, position))) {
      needs_space = length > 0;
      continue;
    }
    if (needs_space) ++length;
    needs_space = false;
    while (start < position) result[length++] = text[start++];
  }
  result.resize(length);
  return result;
}

bool is_blank(std::string_view text) {
  for (std::size_t position = 0; position < text.size();)
    if (!is_white_space(next_character(text, position))) return false;
  return true;
}

}  // namespace onmt
