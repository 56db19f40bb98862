// Detects the delimiter, the quoting and the title rows of a TSV or CSV file from its start.
#pragma once

#include <string_view>

#include "onmt/formats/corpus_format.h"

namespace onmt {

// Statistics from parsing a file's start with one delimiter and one quoting rule.
struct TableTrial {
  Index malformed = 0;
  Index width = 0;   // The most common number of fields.
  double fit = 0;    // The share of records with that width, or 0 if the width is 1.
  Index filled = 0;  // The most common width, not counting empty fields at the end.
  Index records = 0;
  Index labelled = 0;  // Records whose first or second field is a number, URL or key.
  bool spans_lines = false;
  Index quoted = 0;
  Index bare_quotes = 0;
  Index need_quoting = 0;  // Fields that hold a delimiter, a quotation mark or a newline.

  TableTrial(std::string_view start, char delimiter, bool has_quotes);
};

bool looks_like_tsv(std::string_view start);
bool looks_like_csv(std::string_view start);

// Whether the line is Excel's "sep=;".
bool names_delimiter(std::string_view line);
char csv_delimiter(const CorpusFile& file);
bool tsv_has_quotes(std::string_view start);
// The number of non-blank lines above the header, where spreadsheets may have a title.
Index title_lines(std::string_view start, char delimiter);

}  // namespace onmt
