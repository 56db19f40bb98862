#include "onmt/formats/table_dialect.h"

#include <algorithm>
#include <map>
#include <set>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/record_parser.h"

namespace onmt {
namespace {

// Whether the field is a number, a URL or a key, rather than text to translate.
bool is_label(const std::string& field) {
  const std::string text = with_single_spaces(field);
  const auto has = [&](const char* characters) {
    return text.find_first_of(characters) < text.size();
  };
  const bool is_ascii = std::ranges::all_of(text, [](std::uint8_t byte) { return byte < 0x80; });
  return is_ascii && !has(" ") &&
         (has("0123456789_/") || text.find('.') < text.find_last_not_of('.') || text.empty());
}

// A CSV file's text may hold tabs.
bool has_unquoted_tab(std::string_view start) {
  bool is_quoted = false;
  return std::ranges::any_of(start, [&](char c) {
    is_quoted = is_quoted != (c == '"');
    return c == '\t' && !is_quoted;
  });
}

bool fits(std::string_view start, char delimiter) {
  return TableTrial(start, delimiter, true).fit > 0.6 ||
         TableTrial(start, delimiter, false).fit > 0.6;
}

}  // namespace

TableTrial::TableTrial(std::string_view start, char delimiter, bool has_quotes) {
  RecordParser parser(delimiter, has_quotes);
  std::map<Index, Index> widths;
  std::map<Index, Index> filled_widths;
  for_each_part(start, '\n', [&](std::string_view line) {
    if (is_blank(line) || names_delimiter(line)) return;
    const auto result = parser.take(line);
    spans_lines = spans_lines || result == RecordParser::Result::needs_more;
    if (result == RecordParser::Result::needs_more) return;
    const Record& fields = parser.fields();
    ++records;
    if (result == RecordParser::Result::malformed) ++malformed;
    if (result == RecordParser::Result::whole) ++widths[std::ssize(fields)];
    ++filled_widths[fields.rend() - std::find_if_not(fields.rbegin(), fields.rend(), is_blank)];
    labelled += fields.size() > 1 && (is_label(fields[0]) || is_label(fields[1])) ? 1 : 0;
    for (const std::string& field : fields)
      need_quoting += field.find_first_of("\",;\t\n") != std::string::npos ? 1 : 0;
  });
  quoted = parser.quoted_fields();
  bare_quotes = parser.bare_fields_with_quotes();
  if (widths.empty()) return;
  const auto commonest = [](const std::map<Index, Index>& counts) {
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
        ->first;
  };
  width = commonest(widths);
  filled = commonest(filled_widths);
  fit = width > 1 ? double(widths[width]) / double(records) : 0;
}

bool looks_like_tsv(std::string_view start) { return fits(start, '\t') && has_unquoted_tab(start); }

bool looks_like_csv(std::string_view start) {
  return fits(start, ',') || fits(start, ';') || start.starts_with("sep=");
}

bool names_delimiter(std::string_view line) { return line.size() == 5 && line.starts_with("sep="); }

char csv_delimiter(const CorpusFile& file) {
  const std::string& given = file.options.delimiter;
  if (given == "\\t") return '\t';
  if (given.size() == 1 && given != "\"") return given[0];
  if (!given.empty())
    throw InputError("-delimiter needs one character, such as ';', not '{}'.", given);
  if (names_delimiter(file.start.substr(0, file.start.find('\n')))) return file.start[4];
  const bool has_quotes = file.options.quotes != FormatOptions::Choice::no;
  const TableTrial comma(file.start, ',', has_quotes);
  const TableTrial semicolon(file.start, ';', has_quotes);
  if (comma.fit == semicolon.fit && comma.fit > 0)
    throw InputError("'{}' could be split at commas or at semicolons. Say which, with -delimiter.",
                     file.name);
  return semicolon.fit > comma.fit ? ';' : ',';
}

// Raw TSV has quotation marks anywhere in its text. A spreadsheet's TSV has them only around
// fields.
bool tsv_has_quotes(std::string_view start) {
  const TableTrial trial(start, '\t', true);
  return trial.quoted > 0 && trial.malformed == 0 && trial.bare_quotes == 0 &&
         trial.fit >= TableTrial(start, '\t', false).fit &&
         (trial.need_quoting > 0 || trial.quoted >= std::ranges::count(start, '\t'));
}

Index title_lines(std::string_view start, char delimiter) {
  constexpr Index kMaxTitleLines = 8;
  RecordParser parser(delimiter, true);
  std::optional<Index> found;
  Index lines = 0;
  for_each_part(start, '\n', [&](std::string_view line) {
    if (found || lines > kMaxTitleLines || is_blank(line)) return;
    // Below the first line, a two-letter language code is more likely an ordinary word.
    const auto is_name = [&](const std::string& field) {
      return (lines == 0 || field.size() > 2) && is_column_name(field);
    };
    parser.abandon();
    std::set<std::string> names;
    if (parser.take(line) == RecordParser::Result::whole)
      std::ranges::copy_if(parser.fields(), std::inserter(names, names.end()), is_name);
    if (names.size() > 1) found = lines;
    ++lines;
  });
  return found.value_or(0);
}

}  // namespace onmt
