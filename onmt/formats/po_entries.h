// Parses gettext's PO files into entries, for the corpus reader and for translating in place.
#pragma once

#include <map>
#include <string>

#include "onmt/io/line_reader.h"

namespace onmt {

struct PoEntry {
  std::map<std::string, std::string> fields;  // By keyword, such as msgid or msgstr[0].
  std::string flags;                          // Its "#," comments.
  bool is_fuzzy = false;

  Index line = 0;          // The line of the msgid.
  Index flags_line = 0;    // The line of the "#," comment, or 0.
  Index opening_line = 0;  // The first "#|" or keyword line. A new "#," line goes before it.
  Index msgstr_line = 0;
  Index last_line = 0;
};

// Skips obsolete entries, and also bad entries if bad lines are to be skipped.
class PoEntries {
 public:
  explicit PoEntries(LineReader reader) : reader_(std::move(reader)) {}

  // False at the end.
  bool next(PoEntry& entry);

 private:
  struct Draft {
    PoEntry entry;
    std::string last_keyword;
    Index bytes = 0;
    bool is_bad = false;
  };

  void take(std::string_view line);
  void take_comment(std::string_view line);
  void end_entry();

  LineReader reader_;
  Draft draft_;
  PoEntry ready_;
};

// The text as a PO string literal: quoted and escaped.
std::string po_string(std::string_view text);

}  // namespace onmt
