// gettext's PO files. A plural entry gives two pairs; a fuzzy one counts as untranslated.
#include <algorithm>
#include <deque>
#include <map>

#include "onmt/base/error.h"
#include "onmt/data/formats/corpus_format.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

// Takes the digits of an octal or hexadecimal escape off `text`.
char escaped_byte(std::string_view& text, int base, std::size_t most_digits) {
  int value = 0;
  for (; most_digits > 0 && !text.empty(); --most_digits, text.remove_prefix(1)) {
    const std::size_t digit = std::string_view("0123456789abcdef")
                                  .substr(0, base)
                                  .find(char(std::tolower(std::uint8_t(text[0]))));
    if (digit == std::string_view::npos) break;
    value = value * base + int(digit);
  }
  return char(value);
}

// Appends the strings in quotes that make up `text`. False if it is anything else.
bool append_strings(std::string_view text, std::string& value) {
  constexpr std::string_view kEscapes = "ntrabfv\"\\'?";
  constexpr std::string_view kMeanings = "\n\t\r\a\b\f\v\"\\'?";
  bool is_inside = false;
  while (!text.empty()) {
    const char c = text[0];
    text.remove_prefix(1);
    if (c == '"') {
      is_inside = !is_inside;
    } else if (!is_inside) {
      if (c != ' ') return false;
    } else if (c != '\\') {
      value += c;
    } else if (!text.empty() && kEscapes.find(text[0]) != std::string_view::npos) {
      value += kMeanings[kEscapes.find(text[0])];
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

// Whether the header's first plural form is the singular. In Arabic, it is for zero.
bool counts_from_one(const std::string& header) {
  const std::string text = replaced(header, " ", "");
  const std::size_t start = std::min(text.find("plural="), text.size());
  const std::string first = text.substr(start, text.find_first_of("?;", start) - start);
  return first.find("==0") == std::string::npos || first.find("==1") != std::string::npos;
}

class PoReader : public PairStream {
 public:
  explicit PoReader(CorpusFile file) : reader_(file.lines()) {}

  bool next(SentencePair& pair) override {
    for (std::string line; ready_.empty();) {
      if (!reader_.next(line)) {
        end_entry();
        break;
      }
      entry_.is_bad = entry_.is_bad || reader_.was_skipped();
      take(with_single_spaces(line));
    }
    if (ready_.empty()) return false;
    pair = std::move(ready_.front());
    ready_.pop_front();
    return true;
  }

 private:
  struct Entry {
    std::map<std::string, std::string> fields;
    std::string last_keyword;
    Index line = 0;
    Index bytes = 0;
    bool is_fuzzy = false;
    bool is_bad = false;
  };

  void take(const std::string& line) {
    if (line.empty()) return;
    const std::string keyword = line.substr(0, line.find_first_of(" \""));
    const bool starts_entry = line.starts_with('#') || keyword == "msgctxt" || keyword == "msgid";
    if (starts_entry && entry_.last_keyword.starts_with("msgstr")) end_entry();
    if (line.starts_with("#~")) entry_ = {};  // Obsolete, and so are the flags before it.
    if (line.starts_with("#,") && line.find("fuzzy") != std::string::npos) entry_.is_fuzzy = true;
    if (line.starts_with('#') || entry_.is_bad) {
      if (keyword.starts_with("msgstr")) entry_.last_keyword = keyword;
      return;
    }

    const bool is_known = starts_entry || keyword == "msgid_plural" || keyword == "msgstr" ||
                          keyword.starts_with("msgstr[");
    const bool is_in_place = keyword.empty() ? !entry_.last_keyword.empty()
                                             : is_known && !entry_.fields.contains(keyword);
    if (!keyword.empty()) entry_.last_keyword = keyword;
    if (keyword == "msgid") entry_.line = reader_.line_number();
    entry_.bytes += std::ssize(line);
    if (is_in_place && line.ends_with('"') && entry_.bytes <= kMaxLineBytes &&
        append_strings(std::string_view(line).substr(keyword.size()),
                       entry_.fields[entry_.last_keyword]))
      return;
    reader_.reject(
        "expected msgctxt, msgid or msgstr in that order, with text in quotes. 'msgfmt -c' tells "
        "more.");
    entry_.is_bad = true;
  }

  void end_entry() {
    Entry entry = std::exchange(entry_, {});
    if (entry.is_bad || entry.fields.empty()) return;
    const auto is_text = [](const auto& field) {
      return valid_utf8_length(field.second) == field.second.size();
    };
    if (!entry.fields.contains("msgid") || !entry.last_keyword.starts_with("msgstr") ||
        !std::ranges::all_of(entry.fields, is_text))
      return reader_.reject(
          "the entry lacks its msgid or msgstr, or its escapes are not UTF-8. 'msgfmt -c' tells "
          "more.",
          entry.line);

    const auto add = [&](const char* source, const char* target) {
      if (entry.fields.contains(source) && entry.fields.contains(target) &&
          !entry.fields[source].empty())
        ready_.push_back(
            {entry.line, {entry.fields[source], entry.is_fuzzy ? "" : entry.fields[target]}});
    };
    if (entry.fields["msgid"].empty())
      starts_with_singular_ = counts_from_one(entry.fields["msgstr"]);
    add("msgid", "msgstr");
    if (!starts_with_singular_) return;
    add("msgid", "msgstr[0]");
    add("msgid_plural", "msgstr[1]");
  }

  LineReader reader_;
  Entry entry_;
  bool starts_with_singular_ = true;
  std::deque<SentencePair> ready_;
};

bool looks_like_po(std::string_view start) {
  std::string first;
  for_each_part(start, '\n', [&](std::string_view line) {
    if (first.empty() && !with_single_spaces(line).starts_with('#'))
      first = with_single_spaces(line);
  });
  return first.starts_with("msgid \"") || first.starts_with("msgctxt \"");
}

}  // namespace

const CorpusFormat kPo = {"po", {}, looks_like_po, open_as<PoReader>};

}  // namespace onmt
