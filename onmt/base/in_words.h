#pragma once

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include "onmt/base/index.h"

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

// "42s", "7m05s" or "3h20m".
inline std::string as_duration(double seconds) {
  const auto whole = Index(std::llround(seconds));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace onmt
