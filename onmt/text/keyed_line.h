#pragma once

#include <string>
#include <string_view>

#include "onmt/base/unicode.h"

namespace onmt {

// A line of -idx_files: a key, white space, and the text.
struct KeyedLine {
  std::string key;
  std::string text;

  explicit KeyedLine(std::string_view line) : text(with_single_spaces(line)) {
    key = to_nfc(text.substr(0, text.find(' ')));
    text.erase(0, std::min(text.find(' '), text.size() - 1) + 1);
  }
};

}  // namespace onmt
