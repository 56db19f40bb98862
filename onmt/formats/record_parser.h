#pragma once

#include <string_view>

#include "onmt/formats/columns.h"

namespace onmt {

// Splits lines into the fields of a table, as RFC 4180 does. A quoted field may span lines.
class RecordParser {
 public:
  enum class Result { whole, needs_more, malformed };

  RecordParser(char delimiter, bool has_quotes) : delimiter_(delimiter), has_quotes_(has_quotes) {}

  // Starts a new record, unless the last result was needs_more.
  Result take(std::string_view line);
  void abandon() { is_in_quotes_ = false; }

  const Record& fields() const { return fields_; }
  Index quoted_fields() const { return quoted_fields_; }
  // The number of unquoted fields that contain a quotation mark.
  Index bare_fields_with_quotes() const { return bare_fields_with_quotes_; }

 private:
  char delimiter_;
  bool has_quotes_;
  Record fields_;
  bool is_in_quotes_ = false;
  Index quoted_fields_ = 0;
  Index bare_fields_with_quotes_ = 0;
};

}  // namespace onmt
