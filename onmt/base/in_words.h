#pragma once

#include <span>
#include <string>
#include <string_view>

namespace onmt {

// "a, b or c", for messages and help.
inline std::string in_words(std::span<const std::string> items, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : ' ' + std::string(conjunction) + ' ';
    text += items[i];
  }
  return text;
}

}  // namespace onmt
