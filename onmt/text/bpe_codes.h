// Byte-pair encoding (Sennrich et al., 2016) with the codes files of subword-nmt and OpenNMT: a
// merge of two symbols on each line, the earliest first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/options.h"
#include "onmt/io/read_options.h"
#include "onmt/text/token_table.h"

namespace onmt {

// How a word is split into symbols before any merge. The header line of a codes file overrides
// these settings.
struct BpeStyle {
  enum class Mode { suffix, prefix, both, none };

  Mode mode = Mode::suffix;
  std::string end_marker = "</w>";
  std::string start_marker = "<w>";
  bool ignores_case = false;
  bool fuses_end = false;  // The end marker is joined to the last character (format 0.2).

  void describe(OptionSet& v, const std::string& prefix = "");
  bool operator==(const BpeStyle&) const = default;

  bool marks_start() const { return mode == Mode::prefix || mode == Mode::both; }
  bool marks_end() const { return mode == Mode::suffix || mode == Mode::both; }
  std::vector<std::string> symbols(std::string_view word) const;
  std::string header() const;
};

class BpeCodes {
 public:
  // `name` is the file's name, for messages.
  BpeCodes(const std::vector<std::string>& lines, std::string_view name, BpeStyle style = {});

  // The contents of a codes file, header included.
  std::string text() const;
  std::vector<std::string> split(std::string_view word) const;

  bool operator==(const BpeCodes&) const = default;

 private:
  bool read_header(const std::string& line, std::string_view name);

  BpeStyle style_;
  TokenTable merges_;  // "left right", numbered by rank.
};

}  // namespace onmt
