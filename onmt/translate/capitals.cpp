#include "onmt/translate/capitals.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include <cmath>
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

std::vector<TextSpan> runs_of_letters(std::string_view text) {
  std::vector<TextSpan> runs;
  for_each_character(text, [&](std::string_view c) {
    const auto at = std::size_t(c.data() - text.data());
    if (!is_word_character(character_at(c, 0)) || is_digit(character_at(c, 0))) return;
    if (runs.empty() || runs.back().end < at) runs.push_back({at, at});
    runs.back().end += c.size();
  });
  return runs;
}

std::string in_upper_case(std::string_view text, const std::string& language) {
  std::string result;
  return icu::UnicodeString::fromUTF8(text)
      .toUpper(icu::Locale(language.c_str()))
      .toUTF8String(result);
}

// A vocabulary lists frequent pieces first, so a piece's id tells its probability (Zipf's law).
double surprisal(const std::string& word, const Codec& codec) {
  constexpr double kRankOffset = 20;
  double sum = 0;
  for (const TokenId id : codec.encode(word).ids) sum += std::log(id + kRankOffset);
  return sum;
}

// For a word that the model's corpus does not tell of. Chosen on Multi30k's validation set.
std::string guessed_form(const std::string& word, const Codec& codec, const std::string& language) {
  constexpr double kNounBias = 3, kOtherBias = -2;
  const std::string lower = to_lower(word);
  const std::size_t initial = first_character(word).size();
  if (lower.size() != word.size() || (word == "I" && base_language(language) == "en")) return word;
  const bool capitalises_nouns = language.empty() || is_listed(base_language(language), " de lb ");
  const bool may_be_noun = capitalises_nouns && lower.size() > 4 && !lower.ends_with("en");
  std::pair best{surprisal(word, codec) - 2 * kOtherBias, word};
  for (const std::string& form : {lower, capitalises_nouns ? replaced(lower, "ss", "ß") : lower}) {
    best = std::min(best, {surprisal(form, codec), form});
    if (!starts_a_character(form[initial])) continue;
    const std::string capitalised = word.substr(0, initial) + form.substr(initial);
    best = std::min(best, {surprisal(capitalised, codec) - (may_be_noun ? kNounBias : kOtherBias),
                           capitalised});
  }
  return best.second;
}

// The result has as many bytes as the word.
std::string usual_form(const std::string& word, bool is_first, const Codec& codec,
                       const std::string& language) {
  std::string form(codec.truecaser() != nullptr ? codec.truecaser()->usual_form(word) : "");
  if (form.size() != word.size()) form = guessed_form(word, codec, language);
  const std::string_view initial = first_character(word);
  if (is_first && first_character(form).size() == initial.size())
    form.replace(0, initial.size(), initial);
  return form;
}

}  // namespace

bool is_in_capitals(std::string_view text) {
  constexpr Index kLongestAbbreviation = 4;
  Index capitals = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto c = UChar32(starts_a_character(text[at]) ? character_at(text, at) : 0);
    if (u_isupper(c) != 0)
      ++capitals;
    else if (u_isalpha(c) != 0 && c != U'ß')
      return false;
  }
  return capitals > kLongestAbbreviation;
}

void restore_usual_case(std::string& text, const Codec& codec, const std::string& language) {
  bool is_first = true;
  for (const TextSpan span : runs_of_letters(text)) {
    const std::string word(span.of(text));
    const char32_t before = character_before(text, span.begin);
    const bool is_ending = (before == '\'' || before == U'’') && span.size() <= 2 &&
                           is_letter(character_before(text, span.begin - U8_LENGTH(before)));
    if (is_digit(character_at(text, span.end))) continue;  // A name such as A380.
    text.replace(span.begin, span.size(),
                 is_ending && to_lower(word).size() == word.size()
                     ? to_lower(word)
                     : usual_form(word, is_first, codec, language));
    is_first = false;
  }
}

std::string unwritable_capital_before(const std::string& rest, const Codec& codec) {
  const auto has = [&](const std::string& piece) {
    return codec.vocabulary().id(piece) != kUnknown;
  };
  std::string best;
  std::size_t longest = 3;  // Of `rest`, in bytes, that one piece has after the letter.
  for (char32_t code = U'À'; code <= U'Ž'; ++code) {
    std::string capital;
    append_utf8(code, capital);
    const std::string lower = to_lower(capital);
    for (std::size_t size = rest.size(); size >= longest && lower != capital && !has(capital);
         --size) {
      const std::string piece = lower + rest.substr(0, size);
      if (!has(piece) && !has(std::string(kWordMark) + piece)) continue;
      best = size > longest ? capital : "";
      longest = size;
      break;
    }
  }
  return best;
}

void put_in_capitals(Translation& translation, const std::string& language) {
  std::vector<TextSpan> runs = runs_of_letters(translation.text);
  std::ranges::reverse(runs);
  for (const TextSpan run : runs)
    if (std::ranges::none_of(translation.terms, [&](TextSpan term) { return term.overlaps(run); }))
      translation.replace(run, in_upper_case(run.of(translation.text), language));
  for (std::size_t w = 0; w < translation.words.size(); ++w)
    if (std::ranges::none_of(translation.terms, [&](TextSpan term) {
          return term.overlaps(translation.target_words[w]);
        }))
      translation.words[w].text = translation.target_words[w].of(translation.text);
}

}  // namespace onmt
