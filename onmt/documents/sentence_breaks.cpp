#include "onmt/documents/sentence_breaks.h"

#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <memory>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// Abbreviations of several languages. None is also a word that often ends a sentence. A missed
// break does less harm than a false one.
constexpr std::string_view kAbbreviations =
    " abb abs approx av avv bd blvd bspw bzgl bzw ca capt cf col cpl det dipl dott dr dra dres "
    "evtl exkl "
    "fig fr frl geb gebr gen ggf gov hr hrn hrsg ing inkl insb jr kap lt messrs mgr mio mlle mme "
    "mr mrd mrs ms mt nr pp prof rep reps resp rev sen sens sgt sig sog sr sra srta st ste str tel "
    "ud uds "
    "vgl viz vol vs zzgl гг им проф см стр ул ";
constexpr std::string_view kMonths =
    " januar jänner februar märz april mai juni juli august september oktober november dezember "
    "jahrhundert jahrhunderts ";
constexpr std::string_view kArticles = " am beim das dem den der des die im vom zum zur ";
// German nouns have capitals, but these words have one only at the start of a sentence.
constexpr std::string_view kGermanOpeners =
    " aber als am auch auf bei da dann das dem den der die dies diese dieser doch dort drei du ein "
    "eine einem einen einer er es für hier ich ihr im in man mit nach sein seine sie so und von "
    "was "
    "wenn wer wie wir zwei ";
constexpr std::string_view kLanguagesWithDottedOrdinals =
    " bs cs da de et fi hr hu is lv nb nn no pl sk sl sr tr ";

icu::BreakIterator& sentence_iterator(const std::string& language) {
  thread_local std::unique_ptr<icu::BreakIterator> iterator;
  thread_local std::string its_language;
  if (iterator && its_language == language) return *iterator;
  UErrorCode status = U_ZERO_ERROR;
  iterator.reset(icu::BreakIterator::createSentenceInstance(icu::Locale(language.c_str()), status));
  if (U_FAILURE(status) != 0)
    throw InputError("Cannot split sentences of the language '{}': {}. Give a code such as de.",
                     language, u_errorName(status));
  its_language = language;
  return *iterator;
}

// The word that ends at `end`, with its inner full stops; at most its last 40 bytes.
TextSpan word_before(std::string_view text, std::size_t end) {
  constexpr std::size_t kLongestWord = 40;
  TextSpan word{end, end};
  while (word.size() < kLongestWord) {
    const char32_t c = character_before(text, word.begin);
    if (!is_word_character(c) && c != '.') break;
    word.begin -= U8_LENGTH(c);
  }
  return word;
}

bool is_ordinal(std::string_view line, TextSpan number, std::size_t next,
                std::string_view language) {
  if (number.size() > 3) return false;
  std::size_t end = next;
  while (is_word_character(character_at(line, end)))
    end += first_character(line.substr(end)).size();
  const std::string next_word = to_lower(line.substr(next, end - next));
  if (is_listed(next_word, kMonths)) return true;
  if (number.begin == 0) return false;  // The number labels an item of a list.
  if (language == "de" && is_listed(next_word, kGermanOpeners)) return false;
  if (!language.empty()) return is_listed(language, kLanguagesWithDottedOrdinals);
  return line[number.begin - 1] == ' ' &&
         is_listed(to_lower(word_before(line, number.begin - 1).of(line)), kArticles);
}

// ICU breaks at every full stop before a capital, and at every ! and ?.
bool is_false_break(std::string_view line, TextSpan before, std::string_view language) {
  const std::size_t end = trimmed(line, before).end;
  const char32_t last = character_before(line, end);
  const char32_t next = character_at(line, before.end);
  if (end == before.end && last < 0x80 && !is_cjk(next)) return true;
  // A few words after a quoted question or exclamation say who speaks.
  constexpr std::size_t kLongestAttribution = 40;
  const std::string_view marks =
      line.substr(end - std::min<std::size_t>(end, 7), std::min<std::size_t>(end, 7));
  if ((last == '"' || last == U'”') && marks.find_first_of("!?") != std::string_view::npos &&
      is_letter(next) && line.size() - before.end < kLongestAttribution)
    return true;
  if (last != '.')
    return u_islower(UChar32(next)) != 0 && !is_cjk(last) && last != '?' && last != '!';

  const TextSpan span = word_before(line, end - 1);
  const std::string word = to_lower(span.of(line));
  if (word.empty()) return false;
  if (word.find_first_not_of("0123456789") == std::string::npos)
    return is_ordinal(line, span, before.end, language);
  const std::string_view initial = std::string_view(word).substr(word.rfind('.') + 1);
  const char32_t joiner = character_before(line, span.begin);
  if (has_letter(initial) && first_character(initial) == initial)
    return joiner != '\'' && joiner != U'’' && joiner != U'°';
  return is_listed(word, kAbbreviations) ||
         (is_digit(next) && word.size() <= 4 && (word == "no" || span.of(line) != word));  // Nov. 6
}

bool is_thai_or_lao(char32_t character) { return character >= 0xE01 && character <= 0xEFF; }

// ICU knows neither the ellipsis nor the marks of Khmer and Tibetan. Thai and Lao have no mark:
// they put a space between sentences, but also around names, so only one between long runs counts.
void add_other_starts(std::string_view line, std::vector<std::size_t>& starts) {
  constexpr std::size_t kLongRun = 60;  // In bytes, which is 20 characters.
  const auto ends_sentence = [](char32_t c) {
    return c == U'។' || c == U'៕' || c == U'།' || c == U'༎';
  };
  for (std::size_t at = 1, run_start = 0; at < line.size(); ++at) {
    if (std::uint8_t(line[at - 1]) < 0x80 || !starts_a_character(line[at])) continue;
    const char32_t last = character_before(line, at);
    if (last != U'…' && !ends_sentence(last) && !is_thai_or_lao(last)) continue;
    const std::size_t start = std::min(line.find_first_not_of(' ', at), line.size());
    const char32_t next = character_at(line, start);
    if (!is_letter(next) || (start == at && !ends_sentence(last))) continue;
    const bool parts_long_runs = is_thai_or_lao(last) && is_thai_or_lao(next) &&
                                 at - run_start >= kLongRun &&
                                 std::min(line.find(' ', start), line.size()) - start >= kLongRun;
    if (!parts_long_runs && !ends_sentence(last) && (last != U'…' || u_isupper(UChar32(next)) == 0))
      continue;
    starts.push_back(run_start = start);
  }
}

int rank_of_cut(std::string_view text, std::size_t at) {
  const char32_t last = character_before(text, at);
  const auto is_among = [&](std::u32string_view set) { return set.find(last) < set.size(); };
  const bool is_central = 4 * at >= text.size() && 4 * at <= 3 * text.size();
  if (text[at] != ' ' && !is_among(U"。！？；：，、")) {
    const auto next = UChar32(character_at(text, at));
    if ((U_GET_GC_MASK(next) & U_GC_M_MASK) != 0) return 0;
    if (!is_central || is_inside_word(text, at) || u_isalnum(next) == 0) return 1;
    return is_cjk(last) ? 3 : 1;
  }
  if (!is_central) return 2;
  if (is_among(U".!?。！？")) return 7;
  if (is_among(U";:–—；：")) return 6;
  return is_among(U",，、،") ? 5 : 4;
}

}  // namespace

std::vector<std::size_t> sentence_starts(std::string_view line, const std::string& language) {
  // Most lines are one sentence, and this spares them the loading of ICU's rules.
  const auto may_end_sentence = [](char c) {
    return c == '.' || c == '!' || c == '?' || c == ';' || c == '\r' || std::uint8_t(c) >= 0xCD;
  };
  if (line.empty() || std::ranges::none_of(line.substr(0, line.size() - 1), may_end_sentence))
    return {};

  const std::string code = to_lower(language.substr(0, language.find_first_of("-_")));
  icu::BreakIterator& iterator = sentence_iterator(code);
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUTextPointer text(
      utext_openUTF8(nullptr, line.data(), std::ssize(line), &status));
  iterator.setText(text.getAlias(), status);
  if (U_FAILURE(status) != 0) throw Error("Cannot split sentences: {}.", u_errorName(status));

  std::vector<std::size_t> starts;
  std::size_t previous = 0;
  for (int next = iterator.next(); next > 0 && next < std::ssize(line); next = iterator.next()) {
    if (!is_false_break(line, {previous, std::size_t(next)}, code)) starts.push_back(next);
    previous = next;
  }
  add_other_starts(line, starts);
  std::ranges::sort(starts);
  starts.erase(std::ranges::unique(starts).begin(), starts.end());
  return starts;
}

std::size_t place_to_halve(std::string_view sentence, FunctionRef<bool(std::size_t)> is_allowed) {
  std::size_t best = 0;
  std::pair<int, std::size_t> best_score = {
      -1, 0};  // The cut's rank, and its distance from the nearer end.
  for (std::size_t at = 1; at < sentence.size(); ++at) {
    if (!starts_a_character(sentence[at])) continue;
    if (best_score.first > 3 && sentence[at] != ' ' && std::uint8_t(sentence[at - 1]) < 0x80)
      continue;
    const std::pair score = {rank_of_cut(sentence, at), std::min(at, sentence.size() - at)};
    if (score <= best_score || !is_allowed(at)) continue;
    best = at;
    best_score = score;
  }
  return best;
}

}  // namespace onmt
