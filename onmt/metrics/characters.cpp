#include "onmt/metrics/characters.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace onmt::metrics {

Text decode(std::string_view utf8, bool lowercase) {
  icu::UnicodeString utf16 = icu::UnicodeString::fromUTF8({utf8.data(), int(utf8.size())});
  if (lowercase) utf16.toLower(icu::Locale::getRoot());
  Text text;
  text.reserve(utf16.length());
  for (int i = 0; i < utf16.length(); i += U16_LENGTH(text.back()))
    text += char32_t(utf16.char32At(i));
  return text;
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
