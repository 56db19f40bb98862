// The one reader of text files. docs/data.md lists what it accepts.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/text/byte_source.h"

namespace onmt {

inline constexpr Index kMaxLineBytes = 16 << 20;

// Yields valid UTF-8 lines without their line ends and byte-order marks, and otherwise unchanged.
// On a pipe, a line is available as soon as it has arrived.
class LineReader {
 public:
  // "-" is standard input.
  explicit LineReader(const std::string& path);
  LineReader(std::unique_ptr<ByteSource> bytes, std::string name);

  // False at the end.
  bool next(std::string& line);
  // Whether next() would return without waiting for a pipe's writer.
  bool is_ready();

  // Of the line that next() gave last, from 1.
  Index line_number() const { return line_number_; }
  // For messages: the path, or "standard input".
  const std::string& name() const { return name_; }

 private:
  bool has_whole_line();
  void fill();
  void check(std::string_view line) const;

  std::string name_;
  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  std::size_t start_ = 0;    // Where the next line starts in buffer_.
  std::size_t scanned_ = 0;  // No line ends between start_ and here.
  char line_end_ = '\n';
  bool is_exhausted_ = false;
  Index line_number_ = 0;
};

std::vector<std::string> read_lines(const std::string& path);

}  // namespace onmt
