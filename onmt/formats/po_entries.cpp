#include "onmt/formats/po_entries.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "onmt/base/unicode.h"

namespace onmt {
namespace {

constexpr std::string_view kEscapeLetters = "ntrabfv\"\\'?";
constexpr std::string_view kEscapedCharacters = "\n\t\r\a\b\f\v\"\\'?";

// Takes the digits of an octal or hexadecimal escape off `text`.
char escaped_byte(std::string_view& text, int base, std::size_t max_digits) {
  const std::string_view digits = text.substr(0, max_digits);
  unsigned value = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ptr;
  text.remove_prefix(end - digits.data());
  return char(value);
}

// Appends the contents of the quoted strings in `text`. False if `text` holds anything else.
bool append_strings(std::string_view text, std::string& value) {
  bool is_inside = false;
  while (!text.empty()) {
    const char c = text[0];
    text.remove_prefix(1);
    if (c == '"') {
      is_inside = !is_inside;
    } else if (!is_inside) {
      if (!is_blank({&c, 1})) return false;
    } else if (c != '\\') {
      value += c;
    } else if (!text.empty() && kEscapeLetters.find(text[0]) != std::string_view::npos) {
      value += kEscapedCharacters[kEscapeLetters.find(text[0])];
      text.remove_prefix(1);
    } else {
      const bool is_hexadecimal = text.starts_with('x');
      text.remove_prefix(is_hexadecimal ? 1 : 0);
      value += escaped_byte(text, is_hexadecimal ? 16 : 8, is_hexadecimal ? 2 : 3);
      if (value.back() == '\0') return false;
    }
  }
  return !is_inside;
}

std::string_view without_indentation(std::string_view line) {
  while (!line.empty() && is_blank(first_character(line)))
    line.remove_prefix(first_character(line).size());
  return line;
}

}  // namespace

bool PoEntries::next(PoEntry& entry) {
  for (std::string line; ready_.fields.empty();) {
    if (!reader_.next(line)) {
      end_entry();
      break;
    }
    draft_.is_bad = draft_.is_bad || reader_.was_skipped();
    take(without_indentation(line));
  }
  entry = std::exchange(ready_, {});
  return !entry.fields.empty();
}

void PoEntries::take(std::string_view line) {
  if (line.empty()) return;
  const std::string keyword(line.substr(0, line.find_first_of(" \t\"")));
  if (keyword == "domain") return end_entry();
  const bool starts_entry = line.starts_with('#') || keyword == "msgctxt" || keyword == "msgid";
  if (starts_entry && draft_.last_keyword.starts_with("msgstr")) end_entry();
  if (line.starts_with('#')) return take_comment(line);
  if (draft_.is_bad) {
    if (keyword.starts_with("msgstr")) draft_.last_keyword = keyword;
    return;
  }

  PoEntry& entry = draft_.entry;
  const bool is_known = starts_entry || keyword == "msgid_plural" || keyword == "msgstr" ||
                        keyword.starts_with("msgstr[");
  const bool is_in_place =
      keyword.empty() ? !draft_.last_keyword.empty() : is_known && !entry.fields.contains(keyword);
  if (!keyword.empty()) draft_.last_keyword = keyword;
  entry.last_line = reader_.line_number();
  if (entry.opening_line == 0) entry.opening_line = entry.last_line;
  if (keyword == "msgid") entry.line = entry.last_line;
  if (keyword.starts_with("msgstr") && entry.msgstr_line == 0) entry.msgstr_line = entry.last_line;
  draft_.bytes += std::ssize(line);
  const std::size_t end = line.rfind('"') + 1;
  if (is_in_place && end > 0 && is_blank(line.substr(end)) && draft_.bytes <= kMaxLineBytes &&
      append_strings(line.substr(keyword.size(), end - keyword.size()),
                     entry.fields[draft_.last_keyword]))
    return;
  reader_.reject(
      "expected msgctxt, msgid or msgstr in that order, with text in quotes. 'msgfmt -c' tells "
      "more.");
  draft_.is_bad = true;
}

void PoEntries::take_comment(std::string_view line) {
  if (line.starts_with("#~")) draft_ = {};  // An obsolete entry: drop its flags too.
  PoEntry& entry = draft_.entry;
  if (line.starts_with("#|") && entry.opening_line == 0) entry.opening_line = reader_.line_number();
  if (!line.starts_with("#,")) return;
  entry.flags_line = reader_.line_number();
  entry.flags += line.substr(1);
  entry.is_fuzzy = entry.is_fuzzy || line.find("fuzzy") != std::string_view::npos;
}

void PoEntries::end_entry() {
  Draft draft = std::exchange(draft_, {});
  const auto& fields = draft.entry.fields;
  if (draft.is_bad || fields.empty()) return;
  const auto is_text = [](const auto& field) {
    return valid_utf8_length(field.second) == field.second.size();
  };
  if (!fields.contains("msgid") || !draft.last_keyword.starts_with("msgstr") ||
      !std::ranges::all_of(fields, is_text))
    return reader_.reject(
        "the entry lacks its msgid or msgstr, or its escapes are not UTF-8. 'msgfmt -c' tells "
        "more.",
        draft.entry.line);
  ready_ = std::move(draft.entry);
}

std::string po_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const std::size_t escape = kEscapedCharacters.find(c);
    if (escape != std::string_view::npos && c != '\'' && c != '?')
      quoted += {'\\', kEscapeLetters[escape]};
    else if (c != '\0')
      quoted += c;
  }
  return quoted + '"';
}

}  // namespace onmt
