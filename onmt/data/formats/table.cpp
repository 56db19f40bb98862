// TSV and CSV. The delimiter, the quoting and the header are found from the file's start, and
// logged.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/data/formats/corpus_format.h"
#include "onmt/data/formats/record_parser.h"
#include "onmt/text/tokenizer.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

using Choice = FormatOptions::Choice;
using Result = RecordParser::Result;

// Excel's "sep=;".
bool names_delimiter(std::string_view line) { return line.size() == 5 && line.starts_with("sep="); }

// A number, an address or a key, and so no text to translate.
bool is_label(const std::string& field) {
  const std::string text = with_single_spaces(field);
  const auto has = [&](const char* characters) {
    return text.find_first_of(characters) < text.size();
  };
  const bool is_ascii = std::ranges::all_of(text, [](std::uint8_t byte) { return byte < 0x80; });
  return is_ascii && !has(" ") &&
         (has("0123456789_/") || text.find('.') < text.find_last_not_of('.') || text.empty());
}

// How well a file's start parses in one way.
struct Trial {
  Index malformed = 0;
  Index width = 0;   // The most common number of fields.
  double fit = 0;    // The share of records that have it, if it is two or more.
  Index filled = 0;  // The most common number, without empty ones at the end.
  Index records = 0;
  Index labelled = 0;  // Records whose first or second field is a label.
  bool spans_lines = false;
  Index quoted = 0;
  Index bare_quotes = 0;
  Index inner_signs = 0;  // Quoted fields that hold what a spreadsheet quotes them for.

  Trial(std::string_view start, char delimiter, bool has_quotes) {
    RecordParser parser(delimiter, has_quotes);
    std::map<Index, Index> widths;
    std::map<Index, Index> filled_widths;
    for_each_part(start, '\n', [&](std::string_view line) {
      if (is_blank(line) || names_delimiter(line)) return;
      const Result result = parser.take(line);
      spans_lines = spans_lines || result == Result::needs_more;
      if (result == Result::needs_more) return;
      const Record& fields = parser.fields();
      ++records;
      ++(result == Result::malformed ? malformed : widths[std::ssize(fields)]);
      ++filled_widths[fields.rend() - std::find_if_not(fields.rbegin(), fields.rend(), is_blank)];
      labelled += fields.size() > 1 && (is_label(fields[0]) || is_label(fields[1])) ? 1 : 0;
      for (const std::string& field : fields)
        inner_signs += field.find_first_of("\",;\t\n") != std::string::npos ? 1 : 0;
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
};

char csv_delimiter(const CorpusFile& file) {
  const std::string& given = file.options.delimiter;
  if (given == "\\t") return '\t';
  if (given.size() == 1 && given != "\"") return given[0];
  if (!given.empty())
    throw InputError("-delimiter needs one character, such as ';', not '{}'.", given);
  if (names_delimiter(file.start.substr(0, file.start.find('\n')))) return file.start[4];
  const bool has_quotes = file.options.quotes != Choice::no;
  const Trial comma(file.start, ',', has_quotes);
  const Trial semicolon(file.start, ';', has_quotes);
  if (comma.fit == semicolon.fit && comma.fit > 0)
    throw InputError("'{}' could be split at commas or at semicolons. Say which, with -delimiter.",
                     file.name);
  return semicolon.fit > comma.fit ? ';' : ',';
}

// Raw TSV has quotation marks wherever its text does. A spreadsheet's has them only around fields.
bool tsv_has_quotes(std::string_view start) {
  const Trial trial(start, '\t', true);
  return trial.quoted > 0 && trial.malformed == 0 && trial.bare_quotes == 0 &&
         trial.fit >= Trial(start, '\t', false).fit &&
         (trial.inner_signs > 0 || trial.quoted >= std::ranges::count(start, '\t'));
}

std::optional<Index> column_number(const std::string& word) {
  Index number = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && *stop == '\0' ? std::optional(number) : std::nullopt;
}

// Spreadsheets may have a title above the header. Returns how many lines with text it takes.
Index title_lines(std::string_view start, char delimiter) {
  constexpr Index kMostTitleLines = 8;
  RecordParser parser(delimiter, true);
  std::optional<Index> found;
  Index lines = 0;
  for_each_part(start, '\n', [&](std::string_view line) {
    if (found || lines > kMostTitleLines || is_blank(line)) return;
    // Two letters could be a word of the text.
    const auto is_name = [&](const std::string& field) {
      return (lines == 0 || field.size() > 2) && is_column_name(field);
    };
    parser.abandon();
    std::set<std::string> names;
    if (parser.take(line) == Result::whole)
      std::ranges::copy_if(parser.fields(), std::inserter(names, names.end()), is_name);
    if (names.size() > 1) found = lines;
    ++lines;
  });
  return found.value_or(0);
}

class TableReader : public PairStream {
 public:
  TableReader(CorpusFile file, char delimiter)
      : options_(file.options),
        has_quotes_(options_.quotes == Choice::automatic
                        ? delimiter != '\t' || tsv_has_quotes(file.start)
                        : options_.quotes == Choice::yes),
        sample_(file.start, delimiter, has_quotes_),
        width_(sample_.width),
        title_lines_(options_.header == Choice::no ? 0 : title_lines(file.start, delimiter)),
        delimiter_(delimiter),
        parser_(delimiter, has_quotes_),
        reader_(file.lines()) {}

  bool next(SentencePair& pair) override {
    while (next_record(pair.line)) {
      if (!columns_ && choose_columns(parser_.fields())) header_ = parser_.fields();
      if (parser_.fields() == header_) continue;  // Joined files repeat it.
      for (const Side side : kSides) pair.text[side] = parser_.fields()[(*columns_)[side]];
      return true;
    }
    return false;
  }

  BySide<std::string> languages() const override {
    if (header_.empty()) return {};
    return {header_[(*columns_)[kSource]], header_[(*columns_)[kTarget]]};
  }

 private:
  // Past a fault in a record of several lines, nothing tells where the next record starts.
  [[noreturn]] void refuse_to_skip(Index line) const {
    throw InputError("{}:{}: {} With fields that span lines, no bad line can be skipped.",
                     reader_.name(), line,
                     reader_.was_skipped() ? "this record has a bad line." : kQuoteProblem);
  }

  bool next_record(Index& first_line) {
    Index bytes = 0;  // Of an unfinished record.
    for (std::string line; reader_.next(line);) {
      if (title_lines_ > 0 && !is_blank(line)) {
        --title_lines_;
        log::info("{}:{} is above the header, and is left out.", reader_.name(),
                  reader_.line_number());
        continue;
      }
      if (bytes == 0 && reader_.was_skipped() && sample_.spans_lines)
        refuse_to_skip(reader_.line_number());
      if (bytes == 0 && (is_blank(line) || (reader_.line_number() == 1 && names_delimiter(line))))
        continue;
      if (bytes == 0) first_line = reader_.line_number();
      const Result result = reader_.was_skipped() ? Result::malformed : parser_.take(line);
      bytes += std::ssize(line) + 1;
      if (result == Result::needs_more && bytes <= kMaxLineBytes) continue;
      if (result == Result::whole && has_usual_width()) return true;
      if (result != Result::whole && first_line < reader_.line_number()) refuse_to_skip(first_line);
      if (!reader_.was_skipped())
        reader_.reject(result == Result::whole ? width_problem() : kQuoteProblem, first_line);
      parser_.abandon();
      bytes = 0;
    }
    if (bytes > 0 && first_line < reader_.line_number()) refuse_to_skip(first_line);
    if (bytes > 0) reader_.reject(kQuoteProblem, first_line);
    return false;
  }

  // A stray delimiter would put one side's words into the other. Empty fields at the end are
  // harmless.
  bool has_usual_width() const {
    const Record& fields = parser_.fields();
    const Index usual = std::max<Index>(width_, 2);
    const Index least =
        columns_ ? std::max(sample_.filled, std::ranges::max(*columns_) + 1) : usual;
    return std::ssize(fields) >= std::min(least, usual) &&
           std::all_of(fields.begin() + std::min(usual, std::ssize(fields)), fields.end(),
                       is_blank);
  }

  std::string width_problem() const {
    return fmt::format(
        "expected {} fields, as most rows have, and found {}. Quote a field that holds the "
        "delimiter, or correct the row.",
        std::max<Index>(width_, 2), parser_.fields().size());
  }

  Index place_of(const std::string& wanted, const Record& first) const {
    const auto named = std::ranges::find(first, to_lower(wanted), [](const std::string& name) {
      return to_lower(normalized(name));
    });
    const Index place = column_number(wanted) ? *column_number(wanted) : named - first.begin() + 1;
    if (place < 1 || place > std::max<Index>(width_, 2))
      throw InputError("'{}' has no column '{}'. Its first row is: {:.200}", reader_.name(), wanted,
                       fmt::to_string(fmt::join(first, " | ")));
    return place - 1;
  }

  // Returns whether the first row is a header.
  bool choose_columns(const Record& first) {
    const auto wanted = wanted_columns(options_.columns);
    const auto usual = usual_columns(first);
    columns_ = wanted ? BySide<Index>{place_of((*wanted)[kSource], first),
                                      place_of((*wanted)[kTarget], first)}
                      : usual.value_or(BySide<Index>{0, 1});
    const std::string& source = first[(*columns_)[kSource]];
    const std::string& target = first[(*columns_)[kTarget]];
    const bool is_named =
        wanted && !(column_number((*wanted)[kSource]) && column_number((*wanted)[kTarget]));
    const bool looks_named =
        is_named || (source != target && is_column_name(source) && is_column_name(target));
    const bool has_header =
        options_.header == Choice::automatic ? looks_named : options_.header == Choice::yes;

    const bool has_other_names =
        !looks_named && (has_header || std::ranges::count_if(first, is_column_name) > 1);
    const bool has_labels = 2 * sample_.labelled > sample_.records - (has_header ? 1 : 0);
    const bool names_labels =
        names_no_text(source) && is_column_name(target) && (has_labels || target.size() > 2);
    if (!wanted && !usual && (names_labels || (width_ > 2 && (has_other_names || has_labels))))
      throw InputError(
          "'{}' has {} columns, and the first two do not look like its text. Choose with -columns. "
          "Its first row is: {:.200}",
          reader_.name(), width_, fmt::to_string(fmt::join(first, " | ")));
    log::info("'{}': columns {} and {} of {}, split at {}, with {} and {}.", reader_.name(),
              (*columns_)[kSource] + 1, (*columns_)[kTarget] + 1, width_,
              delimiter_ == '\t' ? "tabs" : fmt::format("'{}'", delimiter_),
              has_header ? "a header" : "no header",
              has_quotes_ ? "quoted fields" : "quotation marks as text");
    return has_header;
  }

  static constexpr const char* kQuoteProblem =
      "a quoted field does not end where it should. Double the quotation marks inside it, or give "
      "-quotes false.";

  const FormatOptions& options_;
  bool has_quotes_;
  Trial sample_;
  Index width_;
  Index title_lines_;
  char delimiter_;
  RecordParser parser_;
  LineReader reader_;
  std::optional<BySide<Index>> columns_;
  Record header_;
};

// A CSV file's text may hold tabs.
bool has_unquoted_tab(std::string_view start) {
  bool is_quoted = false;
  return std::ranges::any_of(start, [&](char c) {
    is_quoted = is_quoted != (c == '"');
    return c == '\t' && !is_quoted;
  });
}

bool fits(std::string_view start, char delimiter) {
  return Trial(start, delimiter, true).fit > 0.6 || Trial(start, delimiter, false).fit > 0.6;
}

}  // namespace

const CorpusFormat kTsv = {
    "tsv",
    {"columns", "header", "quotes"},
    [](std::string_view start) { return fits(start, '\t') && has_unquoted_tab(start); },
    [](CorpusFile file) -> std::unique_ptr<PairStream> {
      return std::make_unique<TableReader>(std::move(file), '\t');
    }};

const CorpusFormat kCsv = {"csv",
                           {"columns", "header", "quotes", "delimiter"},
                           [](std::string_view start) {
                             return fits(start, ',') || fits(start, ';') ||
                                    start.starts_with("sep=");
                           },
                           [](CorpusFile file) -> std::unique_ptr<PairStream> {
                             const char delimiter = csv_delimiter(file);
                             return std::make_unique<TableReader>(std::move(file), delimiter);
                           }};

}  // namespace onmt
