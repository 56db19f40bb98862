#include "onmt/translate/numbers.h"

#include <unicode/dcfmtsym.h>
#include <unicode/dtfmtsym.h>
#include <unicode/rbnf.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <memory>

#include <unicode/measfmt.h>
#include <unicode/measure.h>
#include <span>
#include "onmt/base/index.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

constexpr std::size_t kMaxExactDigits = 9;

std::string utf8_of(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

std::string without_leading_zeros(const std::string& digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

Index east_asian_unit(char32_t c) {
  if (c == U'百' || c == U'千' || c == U'천') return c == U'百' ? 100 : 1000;
  if (c == U'万' || c == U'萬' || c == U'만') return 10'000;
  return c == U'億' || c == U'亿' || c == U'억' ? 100'000'000 : 0;
}

class NumberReader {
 public:
  NumberReader(std::string_view text, std::size_t at) : text_(text), at_(at) {}

  Number read() {
    Number number{.span = {at_, at_}};
    Index sum = 0;  // Of the terms so far, in a number such as 1万5000.
    for (bool joins = false;;) {
      const std::string& group = number.groups.emplace_back(take_digits());
      if (joins && group.size() == 3)
        number.parts.back() += group;
      else
        number.parts.push_back(group);
      number.span.end = at_;
      if (Index unit = take_units(); unit > 1 || sum > 0) {
        number.has_scale = true;
        if (number.parts.size() > 1 || number.parts[0].size() > 6) break;
        sum += std::stoll(number.parts[0]) * unit;
        number.parts.clear();
        if (unit == 1 || !is_digit(peek())) break;
        joins = false;
        continue;
      }
      const char32_t separator = peek();
      number.is_time =
          number.is_time || (separator == ':' && is_digit(character_at(text_, at_ + 1)));
      joins = separator != ':' && group.size() <= 3 && number.groups[0] != "0";
      if (!take_separator(joins)) break;
    }
    if (number.parts.empty()) number.parts = {std::to_string(sum)};
    for (auto* list : {&number.parts, &number.groups})
      std::ranges::transform(*list, list->begin(), without_leading_zeros);
    read_context(number);
    return number;
  }

 private:
  char32_t peek() const { return character_at(text_, at_); }

  std::string take_digits() {
    std::string digits;
    for (; is_digit(peek()); at_ += U8_LENGTH(peek()))
      digits += char('0' + u_charDigitValue(UChar32(peek())));
    return digits;
  }

  Index take_units() {
    Index product = 1;
    for (int count = 0; count < 2 && east_asian_unit(peek()) > 0 && product < 10'000;
         ++count, at_ += 3)
      product *= east_asian_unit(peek());
    return product;
  }

  // A space separates only thousands.
  bool take_separator(bool may_be_thousands) {
    const char32_t c = peek();
    NumberReader next(text_, at_ + U8_LENGTH(c));
    const bool is_space = c == ' ' || c == 0xA0 || c == 0x202F;
    const bool is_mark = std::u32string_view(U".,:'’٫٬，．").find(c) != std::u32string_view::npos;
    if (c == 0 || (!is_space && !is_mark)) return false;
    const std::size_t digits = next.take_digits().size();
    if (digits == 0 || (is_space && (digits != 3 || !may_be_thousands))) return false;
    at_ += U8_LENGTH(c);
    return true;
  }

  void read_context(Number& number) const {
    const std::string_view rest = text_.substr(number.span.end, 24);
    const std::string after =
        to_lower(with_single_spaces(replaced(rest.substr(0, valid_utf8_length(rest)), "-", " ")));
    const auto is_followed_by = [&](std::string_view words, bool is_whole) {
      bool found = false;
      for_each_part(words, ' ', [&](std::string_view word) {
        found =
            found || (after.starts_with(word) && !(is_whole && is_inside_word(after, word.size())));
      });
      return found;
    };
    number.is_time =
        number.is_time ||
        is_followed_by("am pm a.m p.m o'clock uhr uur h heures horas 時 时 点 시", true);
    number.is_before_noon = is_followed_by("a.m", true);
    number.has_scale_word = is_followed_by("million billion trillion", false);
    number.has_scale = number.has_scale || is_followed_by("k m bn mil", true) ||
                       is_followed_by(
                           "mill milh milj mio mrd mia bill bilh trill thousand tausend lakh crore "
                           "тыс млн млрд милл",
                           false);
    const char32_t before = character_before(text_, number.span.begin);
    if (before == '-' || before == U'−' || before == U'–') {
      const char32_t earlier = character_before(text_, number.span.begin - U8_LENGTH(before));
      if (earlier == ' ' || earlier == '(' || is_cjk(earlier) || earlier == 0)
        number.sign_size = U8_LENGTH(before);
    }
    number.may_be_short_year =
        number.span.size() == 2 && (is_followed_by("s er", true) || before == '-' ||
                                    before == U'–' || before == '/' || before == '\'');
  }

  std::string_view text_;
  std::size_t at_;
};

// The parts that say something: 5:00 is 5, and 3.50 is 3.5.
std::vector<std::string> telling_parts(const Number& number) {
  std::vector<std::string> parts = number.parts;
  while (parts.size() > 1 && parts.back() == "0") parts.pop_back();
  if (parts.size() == 2) parts[1].erase(parts[1].find_last_not_of('0') + 1);
  return parts;
}

std::string significant_digits(const Number& number) {
  std::string digits;
  for (const std::string& part : number.parts) digits += part;
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

bool are_equal(const Number& a, const Number& b) {
  std::vector<std::string> left = telling_parts(a), right = telling_parts(b);
  if (left == right) return true;
  if ((a.has_scale || b.has_scale) && significant_digits(a) == significant_digits(b)) return true;
  const auto abbreviates = [](const Number& year, const Number& whole) {
    return year.may_be_short_year && whole.span.size() == 4 && whole.parts[0].size() == 4 &&
           without_leading_zeros(whole.parts[0].substr(2)) == year.parts[0];
  };
  if (abbreviates(a, b) || abbreviates(b, a)) return true;
  if ((!a.is_time && !b.is_time) || left[0].size() > 2 || right[0].size() > 2) return false;
  const int later_hour = std::max(std::stoi(left[0]), std::stoi(right[0])) % 24;
  if ((a.is_before_noon || b.is_before_noon) && later_hour > 12) return false;
  for (std::string* hour : {left.data(), right.data()})
    *hour = std::to_string(std::stoi(*hour) % 12);
  return left == right;
}

// In lower case, without what parts the words of a number.
std::string squeezed(std::string_view text) {
  return replaced(replaced(replaced(to_lower(text), " ", ""), "-", ""), "\u00AD", "");
}

// Cardinals and ordinals of each gender, and the month of that number.
std::vector<std::string> words_for(Index value, const std::string& language) {
  thread_local std::map<std::string, std::unique_ptr<icu::RuleBasedNumberFormat>> spellers;
  const icu::Locale locale(language.c_str());
  UErrorCode status = U_ZERO_ERROR;
  auto& speller = spellers[language];
  if (!speller)
    speller = std::make_unique<icu::RuleBasedNumberFormat>(icu::URBNF_SPELLOUT, locale, status);
  std::vector<std::string> words;
  for (int set = 0; U_SUCCESS(status) != 0 && set < speller->getNumberOfRuleSetNames(); ++set) {
    icu::UnicodeString word;
    icu::FieldPosition ignored;
    words.push_back(utf8_of(
        speller->format(std::int64_t(value), speller->getRuleSetName(set), word, ignored, status)));
  }
  int months = 0;
  const icu::DateFormatSymbols dates(locale, status);
  if (const icu::UnicodeString* names = dates.getMonths(months);
      U_SUCCESS(status) != 0 && value >= 1 && value <= months)
    words.push_back(utf8_of(std::span(names, months)[value - 1]));
  return words;
}

}  // namespace

std::size_t end_of_number(std::string_view text, std::size_t end) {
  const auto is_inner_mark = [&](std::size_t at) {
    return at < text.size() && (text[at] == '.' || text[at] == ',') &&
           is_digit(character_before(text, at)) && is_digit(character_at(text, at + 1));
  };
  if (end > text.size() || end == 0 ||
      (!is_digit(character_before(text, end)) && !is_inner_mark(end - 1)))
    return end;
  while (is_digit(character_at(text, end)) || is_inner_mark(end))
    end += first_character(text.substr(end)).size();
  return end;
}

NumberedText::NumberedText(std::string_view text, std::string language)
    : text_(text), language_(std::move(language)) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!starts_a_character(text[at]) || !is_digit(character_at(text, at))) continue;
    at = numbers_.emplace_back(NumberReader(text, at).read()).span.end - 1;
  }
}

bool NumberedText::says(const Number& number) const {
  if (std::ranges::any_of(numbers_, [&](const Number& own) { return are_equal(own, number); }))
    return true;
  // Dates and scores are joined and ordered otherwise in each language.
  const bool may_be_decimal = number.parts.size() == 2 && !number.is_time;
  const auto is_in_date = [&](const Number& own) {
    return own.parts.size() > 2 || character_before(text_, own.span.begin) == '/' ||
           character_at(text_, own.span.end) == '/';
  };
  const auto has_part = [&](const std::string& part) {
    return std::ranges::any_of(numbers_, [&](const Number& own) {
      if (may_be_decimal && !is_in_date(own)) return false;
      const bool is_spaced = own.span.of(text_).find(' ') != std::string_view::npos;
      return std::ranges::count(is_spaced || own.has_scale ? own.groups : own.parts, part) > 0;
    });
  };
  return std::ranges::all_of(number.parts, has_part) ||
         (number.groups.size() > 1 && std::ranges::all_of(number.groups, has_part)) ||
         says_in_words(number);
}

bool NumberedText::says_less_often(const Number& number, const NumberedText& other) const {
  const auto is_same = [&](const Number& own) { return are_equal(own, number); };
  const Index times = std::ranges::count_if(numbers_, is_same);
  return times > 0 && times < std::ranges::count_if(other.numbers_, is_same) &&
         !says_in_words(number);
}

bool NumberedText::lacks_scale_of(const Number& number) const {
  return number.has_scale_word && is_listed(base_language(language_), " de en es fr nl pt ru ") &&
         std::ranges::none_of(numbers_, &Number::has_scale) &&
         std::ranges::any_of(numbers_,
                             [&](const Number& own) { return own.parts == number.parts; });
}

bool NumberedText::says_minus() const {
  if (language_.empty() || std::ranges::any_of(numbers_, &Number::sign_size)) return true;
  const std::string lower = to_lower(text_);
  return std::ranges::any_of(words_for(-1, language_), [&](const std::string& words) {
    return lower.find(words.substr(0, std::min(words.find(' '), words.find("一")))) !=
           std::string::npos;
  });
}

bool NumberedText::says_per_cent() const {
  for (const char* sign : {"%", "％", "٪"})
    if (text_.find(sign) != std::string_view::npos || language_.empty()) return true;
  UErrorCode status = U_ZERO_ERROR;
  const icu::MeasureFormat format(icu::Locale((language_ + "@numbers=latn").c_str()),
                                  UMEASFMT_WIDTH_WIDE, status);
  const icu::Measure one(1, icu::MeasureUnit::createPercent(status), status);
  icu::UnicodeString words;
  icu::FieldPosition ignored;
  if (U_SUCCESS(status) != 0) format.formatMeasures(&one, 1, words, ignored, status);
  return squeezed(text_).find(squeezed(with_single_spaces(replaced(utf8_of(words), "1", "")))) !=
         std::string::npos;
}

bool NumberedText::says_in_words(const Number& number) const {
  constexpr Index kLargestUsualWord = 12;
  const std::vector<std::string> parts = telling_parts(number);
  if (parts.size() > 1 || parts[0].size() > kMaxExactDigits) return false;
  const Index value = std::stoll(parts[0]);
  if (language_.empty()) return value <= kLargestUsualWord;

  const std::string lower = to_lower(text_), tight = squeezed(text_);
  const auto says_value = [&](Index wanted) {
    return std::ranges::any_of(words_for(wanted, language_), [&](std::string word) {
      // "A hundred" and "hundert" lack the "one" that ICU writes, and endings vary.
      for (const char* one : {"one ", "ein\u00AD", "eine "})
        if (word.starts_with(one)) word.erase(0, std::string_view(one).size());
      word = squeezed(word);
      if (code_points(word).size() > 4)
        return tight.find(
                   word.substr(0, word.size() - U8_LENGTH(character_before(word, word.size())))) !=
               std::string::npos;
      for (std::size_t at = lower.find(word); at < lower.size() && !is_digit(character_at(word, 0));
           at = lower.find(word, at + 1))
        if (!is_inside_word(lower, at)) return true;
      return false;
    });
  };
  const bool is_decade = parts[0].size() == 4 && value % 10 == 0 && value % 100 > 10;
  return says_value(value) ||
         (number.is_time && value > 12 && value <= 24 && says_value(value - 12)) ||
         (is_decade && says_value(value % 100));
}

std::string NumberedText::written_for(const Number& number, const std::string& language) const {
  std::string text(number.span.of(text_));
  if (language.empty() || language_.empty() || number.is_time || number.groups.size() == 1 ||
      number.parts.size() > 2)
    return text;
  UErrorCode status = U_ZERO_ERROR;
  using Symbols = icu::DecimalFormatSymbols;
  const Symbols from(icu::Locale((language_ + "@numbers=latn").c_str()), status),
      to(icu::Locale((language + "@numbers=latn").c_str()), status);
  std::string written;
  std::size_t marks_left = number.groups.size() - 1;
  bool is_regular = U_SUCCESS(status) != 0;
  for_each_character(text, [&](std::string_view c) {
    if (is_digit(character_at(c, 0))) {
      written += c;
      return;
    }
    const bool is_decimal = --marks_left == 0 && number.parts.size() == 2;
    const auto symbol =
        is_decimal ? Symbols::kDecimalSeparatorSymbol : Symbols::kGroupingSeparatorSymbol;
    is_regular = is_regular && c == utf8_of(from.getSymbol(symbol));
    written += utf8_of(to.getSymbol(symbol));
  });
  return is_regular ? written : text;
}

}  // namespace onmt
