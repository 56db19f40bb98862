#include "onmt/metrics/characters.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "onmt/base/unicode.h"

namespace onmt::metrics {

Text decode(std::string_view utf8, bool lowercase) {
  return lowercase ? code_points(to_lower(utf8)) : code_points(utf8);
}

// Unicode's white space, and the four ASCII separators that Python adds to it.
bool is_space(char32_t c) {
  if (c < 0x80) return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ');
  return u_isUWhiteSpace(UChar32(c)) != 0;
}

TextView trim_start(TextView text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

TextView trim_end(TextView text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<TextView> split_words(TextView text) {
  std::vector<TextView> words;
  for (text = trim_start(text); !text.empty(); text = trim_start(text)) {
    words.emplace_back(text.begin(), std::ranges::find_if(text, is_space));
    text.remove_prefix(words.back().size());
  }
  return words;
}

}  // namespace onmt::metrics
