// What the start of a TSV or CSV file tells about the way it is written.
#pragma once

#include <string_view>

#include "onmt/formats/corpus_format.h"

namespace onmt {

// How well a file's start parses in one way.
struct TableTrial {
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

  TableTrial(std::string_view start, char delimiter, bool has_quotes);
};

bool looks_like_tsv(std::string_view start);
bool looks_like_csv(std::string_view start);

// Excel's "sep=;".
bool names_delimiter(std::string_view line);
char csv_delimiter(const CorpusFile& file);
bool tsv_has_quotes(std::string_view start);
// Spreadsheets may have a title above the header. Returns how many lines with text it takes.
Index title_lines(std::string_view start, char delimiter);

}  // namespace onmt
