// The one reader of text files. docs/text-files.md lists what it accepts.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/io/byte_source.h"
#include "onmt/io/read_options.h"

namespace onmt {

inline constexpr Index kMaxLineBytes = 16 << 20;

// For messages: the path, or "standard input".
std::string input_name(const std::string& path);

// Yields valid UTF-8 lines without their line ends and byte-order marks, and otherwise unchanged.
// A bad line that is skipped comes as an empty line. On a pipe, a line is available as soon as it
// has arrived.
class LineReader {
 public:
  // "-" is standard input.
  explicit LineReader(const std::string& path, const ReadOptions& options = {});
  // Takes bytes that are already unpacked and decoded.
  LineReader(std::unique_ptr<ByteSource> utf8, std::string name, const ReadOptions& options);

  // Returns false at the end.
  bool next(std::string& line);
  // Whether next() would return without waiting for a pipe's writer.
  bool is_ready();

  // The number of the line that next() returned last, counted from 1.
  Index line_number() const { return line_number_; }
  bool was_skipped() const { return last_skipped_ == line_number_; }
  const std::string& name() const { return name_; }

  // Reports a problem with the last line, or with a record that began on `line`. Throws unless bad
  // lines are skipped.
  void reject(std::string_view problem, Index line = 0);

 private:
  bool has_whole_line();
  void fill();
  std::string problem_in(std::string_view line) const;

  std::string name_;
  std::string encoding_;
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<BadLines> bad_lines_;
  std::string buffer_;
  std::size_t start_ = 0;    // Where the next line starts in buffer_.
  std::size_t scanned_ = 0;  // No line ends between start_ and here.
  char line_end_ = '\n';
  bool is_exhausted_ = false;
  Index line_number_ = 0;
  Index last_skipped_ = -1;
};

std::vector<std::string> read_lines(const std::string& path, const ReadOptions& options = {});

}  // namespace onmt
