// TSV and CSV. The delimiter, the quoting and the header are found from the file's start, and
// logged.
#include <fmt/format.h>

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/record_parser.h"
#include "onmt/formats/table_dialect.h"
#include "onmt/text/fields.h"
#include "onmt/text/tokenizer.h"

namespace onmt {
namespace {

using Choice = FormatOptions::Choice;
using Result = RecordParser::Result;

class TableReader : public PairStream {
 public:
  TableReader(CorpusFile& file, char delimiter)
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
      if (parser_.fields() == header_) continue;  // Concatenated files repeat the header.
      for (const Side side : kSides) pair.text[side] = parser_.fields()[(*columns_)[side]];
      return true;
    }
    return false;
  }

  BySide<std::string> side_names() const override {
    if (header_.empty()) return {};
    return {header_[(*columns_)[kSource]], header_[(*columns_)[kTarget]]};
  }

 private:
  // After an error in a record of several lines, the start of the next record cannot be found.
  [[noreturn]] void refuse_to_skip(Index line) const {
    throw InputError("{}:{}: {} With fields that span lines, no bad line can be skipped.",
                     reader_.name(), line,
                     reader_.was_skipped() ? "this record has a bad line." : kQuoteProblem);
  }

  bool next_record(Index& first_line) {
    Index bytes = 0;  // The size of the unfinished record so far.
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

  // A row with an extra delimiter would mix up the sides. Empty fields at the end are harmless.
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
    const Index place = number_from<Index>(wanted).value_or(named - first.begin() + 1);
    if (place < 1 || place > std::max<Index>(width_, 2))
      throw InputError("'{}' has no column '{}'. Its first row is: {:.200}", reader_.name(), wanted,
                       fmt::to_string(fmt::join(first, " | ")));
    return place - 1;
  }

  // Returns whether the first row is a header.
  bool choose_columns(const Record& first) {
    const auto wanted = wanted_columns(options_.columns);
    const auto usual = standard_columns(first);
    columns_ = wanted ? BySide<Index>{place_of((*wanted)[kSource], first),
                                      place_of((*wanted)[kTarget], first)}
                      : usual.value_or(BySide<Index>{0, 1});
    const std::string& source = first[(*columns_)[kSource]];
    const std::string& target = first[(*columns_)[kTarget]];
    const bool is_named = wanted && !(number_from<Index>((*wanted)[kSource]) &&
                                      number_from<Index>((*wanted)[kTarget]));
    const bool looks_named =
        is_named || (source != target && is_column_name(source) && is_column_name(target));
    const bool has_header =
        options_.header == Choice::automatic ? looks_named : options_.header == Choice::yes;

    const bool has_other_names =
        !looks_named && (has_header || std::ranges::count_if(first, is_column_name) > 1);
    const bool has_labels = 2 * sample_.labelled > sample_.records - (has_header ? 1 : 0);
    const bool names_labels =
        is_metadata_name(source) && is_column_name(target) && (has_labels || target.size() > 2);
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
  TableTrial sample_;
  Index width_;
  Index title_lines_;
  char delimiter_;
  RecordParser parser_;
  LineReader reader_;
  std::optional<BySide<Index>> columns_;
  Record header_;
};

std::unique_ptr<PairStream> open_tsv(CorpusFile& file) {
  return std::make_unique<TableReader>(file, '\t');
}

std::unique_ptr<PairStream> open_csv(CorpusFile& file) {
  return std::make_unique<TableReader>(file, csv_delimiter(file));
}

}  // namespace

const CorpusFormat kTsv = {"tsv", {"columns", "header", "quotes"}, looks_like_tsv, open_tsv};
const CorpusFormat kCsv = {
    "csv", {"columns", "header", "quotes", "delimiter"}, looks_like_csv, open_csv};

}  // namespace onmt
