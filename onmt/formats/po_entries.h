// The entries of gettext's PO files, for those who read pairs and those who fill them in.
#pragma once

#include <map>
#include <string>

#include "onmt/io/line_reader.h"

namespace onmt {

struct PoEntry {
  std::map<std::string, std::string> fields;  // By keyword, such as msgid or msgstr[0].
  bool is_fuzzy = false;

  Index line = 0;          // Of its msgid.
  Index flags_line = 0;    // Its "#," comment, if it has one.
  Index opening_line = 0;  // The first after those comments that go before flags.
  Index msgstr_line = 0;
  Index last_line = 0;
};

// Obsolete entries are passed over, and so are bad ones if bad lines are skipped.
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

// In quotes, with escapes.
std::string po_string(std::string_view text);

// Whether the header's first plural form is the singular. In Arabic, it is for zero.
bool counts_from_one(const std::string& header);

}  // namespace onmt
