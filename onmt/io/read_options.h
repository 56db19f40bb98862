#pragma once

#include <string>
#include <string_view>

#include "onmt/base/options.h"

namespace onmt {

struct ReadOptions {
  enum class OnBadLine { stop, skip };

  std::string encoding;  // The encoding of files that are not Unicode.
  OnBadLine on_bad_line = OnBadLine::stop;
  bool offers_skipping = false;  // Whether the program has -on_bad_line, for its messages.

  void describe(OptionSet& v);
  void describe_encoding(OptionSet& v);
  // The same encoding, for files in which no line may be skipped.
  ReadOptions strict() const { return {.encoding = encoding}; }
};

// Refuses a file's first bad line, or logs each bad line and finally their count.
class BadLines {
 public:
  BadLines(std::string file, ReadOptions options)
      : file_(std::move(file)), options_(std::move(options)) {}
  BadLines(const BadLines&) = delete;
  BadLines& operator=(const BadLines&) = delete;
  ~BadLines();

  // `problem` is whole sentences: the cause and the remedy.
  void report(Index line, std::string_view problem);

 private:
  std::string file_;
  ReadOptions options_;
  Index count_ = 0;
};

}  // namespace onmt
