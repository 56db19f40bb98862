#include "onmt/translate/output_checks.h"

#include <unicode/uchar.h>
#include <unicode/ucurr.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "onmt/base/unicode.h"
#include "onmt/data/side.h"
#include "onmt/documents/characters.h"
#include "onmt/text/language.h"
#include "onmt/translate/numbers.h"

namespace onmt {
namespace {

bool overlaps_a_term(const Sentence& sentence, TextSpan span) {
  return std::ranges::any_of(sentence.terms,
                             [&](const Term& term) { return term.source.overlaps(span); });
}

// In lower case. In a script without spaces, each letter is a word.
std::vector<std::string> lowered_words(std::string_view text) {
  std::vector<std::string> words;
  char32_t last = 0;
  for_each_character(to_lower(text), [&](std::string_view bytes) {
    const char32_t c = character_at(bytes, 0);
    if (are_one_word(last, c))
      words.back() += bytes;
    else if (is_letter(c) || is_word_character(c))
      words.emplace_back(bytes);
    last = c;
  });
  return words;
}

// Whether a word or two come three times in a row, or a longer phrase twice.
bool has_loop(const std::vector<std::string>& words) {
  constexpr std::size_t kLongestPhrase = 12;
  for (std::size_t period = 1; period <= kLongestPhrase; ++period)
    for (std::size_t i = period, run = 0; i < words.size(); ++i) {
      run = words[i] == words[i - period] ? run + 1 : 0;
      if (run >= (period <= 2 ? 2 * period : period)) return true;
    }
  return false;
}

bool has_word_twice(const std::vector<std::string>& words) {
  return std::set(words.begin(), words.end()).size() < words.size();
}

// Signs that every language reads aloud, such as °, may become words.
bool must_survive(char32_t c) {
  const auto mask = U_GET_GC_MASK(UChar32(c));
  if (c < 0x80 || std::u32string_view(U"°×÷±−№²³ʹ\uFFFD").find(c) != std::u32string_view::npos)
    return c == '$' || c == '%';
  return (mask & (U_GC_SC_MASK | U_GC_SO_MASK | U_GC_SM_MASK)) != 0 || (c >= U'¼' && c <= U'¾');
}

// Whether the text has a currency's code, or the last word of its name.
bool names_currency(char32_t sign, std::string_view text, const std::string& language) {
  constexpr std::u32string_view kSigns = U"$€£¥₹₽₩";
  constexpr std::array kCodes = {u"USD", u"EUR", u"GBP", u"JPY", u"INR", u"RUB", u"KRW"};
  if (kSigns.find(sign) == std::u32string_view::npos) return false;
  const char16_t* code = kCodes.at(kSigns.find(sign));
  UErrorCode status = U_ZERO_ERROR;
  int length = 0;
  const char16_t* name = ucurr_getName(code, language.empty() ? "en" : language.c_str(),
                                       UCURR_LONG_NAME, nullptr, &length, &status);
  std::string names;
  (icu::UnicodeString(name, length) + " " + code).toUTF8String(names);
  const std::string lower = to_lower(text);
  return std::ranges::any_of(lowered_words(names), [&](const std::string& word) {
    return word.size() > 2 &&
           lower.find(word.substr(0, std::max<std::size_t>(word.size() - 1, 4))) !=
               std::string::npos;
  });
}

class Checker {
 public:
  Checker(const Segment& segment, const Translation& translation)
      : segment_(segment),
        source_(segment.sentence),
        translation_(translation),
        languages_(segment.direction->languages) {
    if (languages_[kSource] == kMultipleLanguages) languages_[kSource].clear();
    check_numbers();
    check_symbols();
    check_characters();
    check_length_and_loops();
  }

  Findings findings;

 private:
  void fail(std::string_view check, Index faults = 1) {
    findings.failed.insert(check);
    findings.faults += faults;
  }

  void check_numbers() {
    const NumberedText source(source_.text, languages_[kSource]);
    if (source.numbers().empty()) return;
    const NumberedText target(translation_.text, languages_[kTarget]);
    std::vector<Term> all;
    for (const Number& number : source.numbers()) {
      if (overlaps_a_term(source_, number.span)) continue;
      TextSpan span = number.span;  // A name such as A380 stays whole.
      while (is_inside_word(source_.text, span.begin) &&
             std::uint8_t(source_.text[span.begin - 1]) < 0x80)
        --span.begin;
      if (overlaps_a_term(source_, span) || (!all.empty() && all.back().source.overlaps(span)))
        span = number.span;
      const bool lacks_sign = number.sign_size > 0 && !target.says_minus();
      if (lacks_sign) span.begin -= number.sign_size;
      all.push_back({span, std::string(TextSpan{span.begin, number.span.begin}.of(source_.text)) +
                               source.written_for(number, languages_[kTarget])});
      if (target.lacks_scale_of(number)) fail("number");
      if (target.says(number) && !target.says_less_often(number, source) && !lacks_sign) continue;
      fail("number", 2);
      findings.missing.push_back(all.back());
    }

    std::size_t free_numbers = 0;
    bool has_invented = false;
    for (const Number& number : target.numbers()) {
      if (std::ranges::any_of(translation_.terms,
                              [&](TextSpan term) { return term.overlaps(number.span); }))
        continue;
      ++free_numbers;
      has_invented = has_invented || !source.says(number) || source.says_less_often(number, target);
    }
    // Fewer numbers than the source has may be a conversion, of which the lost number tells.
    if (!has_invented || (free_numbers <= all.size() && findings.failed.empty())) return;
    fail("number");
    if (findings.missing.empty() || free_numbers >= all.size()) findings.missing = std::move(all);
  }

  void check_symbols() {
    const std::string& text = source_.text;
    for_each_character(text, [&](std::string_view bytes) {
      const char32_t c = character_at(bytes, 0);
      const auto at = std::size_t(bytes.data() - text.data());
      if (!must_survive(c) || overlaps_a_term(source_, {at, at + bytes.size()}) ||
          translation_.text.find(bytes) != std::string::npos ||
          names_currency(c, translation_.text, languages_[kTarget]) ||
          (c == '%' && NumberedText(translation_.text, languages_[kTarget]).says_per_cent()) ||
          (c >= U'¼' && c <= U'¾' && translation_.text.find_first_of('/') != std::string::npos))
        return;
      fail("symbol");
      // A sign and its lost number are one term.
      const auto number = std::ranges::find(findings.missing, at + bytes.size(),
                                            [](const Term& term) { return term.source.begin; });
      if (number != findings.missing.end())
        *number = {{at, number->source.end}, std::string(bytes) + number->target};
      else
        findings.missing.push_back({{at, at + bytes.size()}, std::string(bytes)});
    });
  }

  // Most unknown characters never reach the model. These are the rest, and those that it cannot
  // write.
  void check_characters() {
    const EncodedText& source = segment_.source;
    const std::string& text = translation_.text;
    const auto is_lost = [&](std::size_t i) {
      return segment_.direction->source.is_fallback(source.ids[i]) && source_.terms.empty() &&
             (source.ids[i] != kUnknown ? source.tokens[i] >= "<0xC0>"
                                        : has_letter(source.tokens[i]) &&
                                              text.find(source.tokens[i]) == std::string::npos);
    };
    const auto is_new = [&](std::string_view mark) {
      return text.find(mark) != std::string::npos && source_.text.find(mark) == std::string::npos;
    };
    bool has_lost = translation_.hides_unknown || is_new("<unk>") || is_new("\uFFFD");
    for (std::size_t i = 0; i < source.ids.size(); ++i) has_lost = has_lost || is_lost(i);
    if (has_lost) fail("character");
  }

  void check_length_and_loops() {
    constexpr Index kFewWords = 3, kLongSentence = 12, kMaxShrinking = 3;
    const std::vector<std::string> source = lowered_words(source_.text),
                                   target = lowered_words(translation_.text);
    const Index tokens = std::ssize(segment_.source.ids);
    const bool is_short =
        std::ssize(source) <= kFewWords && !is_cjk(character_at(translation_.text, 0));
    if (is_short ? has_word_twice(target) && !has_word_twice(source)
                 : (has_loop(target) && !has_loop(source)) ||
                       (translation_.is_truncated && translation_.tokens > 3 * tokens)) {
      fail("repetition", 3);
      findings.repeated_tokens = is_short ? 1 : 3;
      if (is_short) findings.max_length = tokens + tokens / 2 + 1;
    }
    if (target.empty() ||
        (tokens >= kLongSentence && kMaxShrinking * translation_.tokens < tokens &&
         kMaxShrinking * translation_.text.size() < source_.text.size())) {
      fail(target.empty() ? "empty" : "too_short", target.empty() ? 5 : 3);
      findings.min_length = std::max(tokens / 2, translation_.tokens + 1);
    }
    if (translation_.is_truncated) fail("truncated");
  }

  const Segment& segment_;
  const Sentence& source_;
  const Translation& translation_;
  LanguagePair languages_;
};

}  // namespace

Findings check_translation(const Segment& segment, const Translation& translation) {
  return Checker(segment, translation).findings;
}

}  // namespace onmt
