#include "onmt/metrics/tokenize.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "onmt/text/language.h"

namespace onmt::metrics {
namespace {

bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
bool is_hyphen(char32_t c) { return c == '-'; }
bool is_period_or_comma(char32_t c) { return c == '.' || c == ','; }
bool is_other_ascii_mark(char32_t c) {
  return TextView(U"!\"#$%&()*+/:;<=>?@[\\]^_`{|}~").find(c) != TextView::npos;
}

bool is_number(char32_t c) { return (U_GET_GC_MASK(c) & U_GC_N_MASK) != 0; }
bool is_punctuation(char32_t c) { return (U_GET_GC_MASK(c) & U_GC_P_MASK) != 0; }
bool is_symbol(char32_t c) { return (U_GET_GC_MASK(c) & U_GC_S_MASK) != 0; }

// The first range copies sacreBLEU's typo for U+20000 to U+2A6D6. As a result, curly quotes, dashes
// and arrows are split off, and ideographs beyond U+FFFF are not.
bool counts_as_chinese(char32_t c) {
  static constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0x2001, 0x2A6D}, {0x2E80, 0x2FDF}, {0x2FF0, 0x303F}, {0x3100, 0x312F}, {0x31A0, 0x31EF},
      {0x3200, 0x4DB5}, {0x4E00, 0x9FBB}, {0xF900, 0xFA2D}, {0xFA30, 0xFA6A}, {0xFA70, 0xFAD9},
      {0xFE10, 0xFE1F}, {0xFE30, 0xFE4F}, {0xFF00, 0xFFEF}};
  return std::ranges::any_of(kRanges,
                             [c](auto range) { return c >= range.first && c <= range.second; });
}

// Puts spaces around each character of a kind.
Text isolate(TextView text, auto is_of_kind) {
  Text result;
  for (const char32_t c : text) {
    if (is_of_kind(c))
      result += {' ', c, ' '};
    else
      result += c;
  }
  return result;
}

enum class Member { first, second };

// Puts spaces around one member of each pair of neighbours. As in the regular expressions that
// define these rules, pairs do not overlap.
Text isolate_in_pairs(TextView text, auto is_first, auto is_second, Member isolated) {
  Text result;
  while (!text.empty()) {
    const bool is_pair = text.size() >= 2 && is_first(text[0]) && is_second(text[1]);
    if (!is_pair)
      result += text[0];
    else if (isolated == Member::first)
      result += {' ', text[0], ' ', text[1]};
    else
      result += {text[0], ' ', text[1], ' '};
    text.remove_prefix(is_pair ? 2 : 1);
  }
  return result;
}

// Keeps 3.14 and 1,000 whole.
Text isolate_outside_numbers(TextView text, auto is_mark, auto is_numeral) {
  const Text result = isolate_in_pairs(text, std::not_fn(is_numeral), is_mark, Member::second);
  return isolate_in_pairs(result, is_mark, std::not_fn(is_numeral), Member::first);
}

Text split_ascii_punctuation(TextView text) {
  Text result = isolate(text, is_other_ascii_mark);
  result = isolate_outside_numbers(result, is_period_or_comma, is_digit);
  return isolate_in_pairs(result, is_digit, is_hyphen, Member::second);
}

Text replace_all(TextView text, TextView from, TextView to) {
  Text result;
  for (auto at = text.find(from); at != TextView::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

// Undoes SGML markup, as mteval-v13a does.
Text without_markup(TextView text) {
  static constexpr std::pair<TextView, TextView> kMarkup[] = {
      {U"<skipped>", U""}, {U"&quot;", U"\""}, {U"&amp;", U"&"}, {U"&lt;", U"<"}, {U"&gt;", U">"}};
  Text result(text);
  for (const auto& [from, to] : kMarkup) result = replace_all(result, from, to);
  return result;
}

}  // namespace

Tokenization tokenization_for(std::string_view language) {
  const std::string base = base_language(language);
  if (base == "zh" || base == "yue" || base == "cmn") return Tokenization::chinese;
  for (const char* unspaced : {"ja", "th", "lo", "km", "my"})
    if (base == unspaced) return Tokenization::characters;
  return Tokenization::v13a;
}

Text tokenize(TextView text, Tokenization tokenization) {
  text = trim_end(text);
  switch (tokenization) {
    case Tokenization::v13a:
      return split_ascii_punctuation(U' ' + without_markup(text) + U' ');
    case Tokenization::international:
      return isolate(isolate_outside_numbers(text, is_punctuation, is_number), is_symbol);
    case Tokenization::chinese:
      return split_ascii_punctuation(isolate(trim_start(text), counts_as_chinese));
    case Tokenization::characters:
      return isolate(text, [](char32_t) { return true; });
    case Tokenization::spaces:
      break;
  }
  return Text(text);
}

}  // namespace onmt::metrics
