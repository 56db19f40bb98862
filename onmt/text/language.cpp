#include "onmt/text/language.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <vector>

#include "onmt/base/unicode.h"

namespace onmt {
namespace {

std::vector<icu::Locale> two_letter_languages() {
  std::vector<icu::Locale> languages;
  for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code)
    if (std::string_view(*code).size() == 2) languages.emplace_back(*code);
  return languages;
}

// Whether ICU has a locale for the language and, if `region` is given, for that region.
bool has_locale(const std::string& language, const std::string& region = "") {
  std::int32_t count = 0;
  const icu::Locale* all = icu::Locale::getAvailableLocales(count);
  return std::ranges::any_of(std::span(all, count), [&](const icu::Locale& locale) {
    return language == locale.getLanguage() &&
           (region.empty() || region == to_lower(locale.getCountry()));
  });
}

bool is_region_or_script(const std::string& subtag) {
  if (subtag.size() == 4) return u_getPropertyValueEnum(UCHAR_SCRIPT, subtag.c_str()) >= 0;
  for (const char* const* code = icu::Locale::getISOCountries(); *code != nullptr; ++code)
    if (to_lower(*code) == subtag) return true;
  return false;
}

// The parts of a file's name between its dots, last first.
std::vector<std::string> name_parts(const std::string& path) {
  std::vector<std::string> parts;
  for_each_part(std::filesystem::path(path).filename().string(), '.',
                [&](std::string_view part) { parts.emplace(parts.begin(), part); });
  return parts;
}

// "pt-br" is a language in a region, but "ja-de" is a language pair, and yields nothing.
std::string language_of_suffix(const std::string& suffix) {
  const std::size_t dash = suffix.find('-');
  const std::string rest = dash == std::string::npos ? "" : suffix.substr(dash + 1);
  const bool is_pair = rest == to_lower(rest) && !iso_language(rest).empty() &&
                       !has_locale(base_language(suffix), rest);
  return is_pair ? "" : iso_language(suffix);
}

// The language in a stem such as "de" or "train_de". Three letters, as in "run", are taken as a
// word.
std::string language_of_stem(const std::string& stem) {
  if (stem.size() != 3 && !language_of_suffix(stem).empty()) return language_of_suffix(stem);
  const std::string ending = stem.substr(stem.rfind('_') + 1);
  return ending.size() == 2 ? iso_language(ending) : "";
}

// Replaces three-letter codes, obsolete codes, and a macrolanguage's main member by the usual code.
icu::Locale locale_of(std::string_view code) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale given = icu::Locale::forLanguageTag(canonical_language(code), status);
  icu::Locale locale = icu::Locale::createCanonical(given.getName());
  if (std::string_view(locale.getLanguage()) == "no") return {"nb"};
  return locale;
}

std::string likely_script(icu::Locale locale) {
  UErrorCode status = U_ZERO_ERROR;
  locale.addLikelySubtags(status);
  return locale.getScript();
}

}  // namespace

std::optional<std::size_t> closest_language(std::string_view wanted,
                                            std::span<const std::string> offered) {
  if (const auto same = std::ranges::find(offered, wanted); same != offered.end())
    return same - offered.begin();
  const icu::Locale asked = locale_of(wanted);
  const std::string_view language = asked.getLanguage(), region = asked.getCountry();
  const std::string script = likely_script(asked);
  const bool needs_script =
      *asked.getScript() != '\0' || script != likely_script(icu::Locale(asked.getLanguage()));

  std::optional<std::size_t> best;
  int best_rank = 0;
  for (std::size_t i = 0; i < offered.size() && !language.empty(); ++i) {
    const icu::Locale own = locale_of(offered[i]);
    if (language != own.getLanguage()) continue;
    const bool has_script = likely_script(own) == script;
    if (needs_script && !has_script) continue;
    const int rank = 1 + 4 * int(has_script) + 2 * int(region == own.getCountry()) +
                     int(*own.getCountry() == '\0');
    if (rank > best_rank) best = i;
    best_rank = std::max(best_rank, rank);
  }
  return best;
}

std::string shortest_language_code(std::string_view code) {
  const icu::Locale locale = locale_of(code);
  std::string shortest = locale.getLanguage();
  if (shortest.empty()) return "";
  const icu::Locale plain(locale.getLanguage(), locale.getCountry());
  if (*locale.getScript() != '\0' && locale.getScript() != likely_script(plain))
    shortest.append("-").append(locale.getScript());
  if (*locale.getCountry() != '\0') shortest.append("-").append(locale.getCountry());
  return shortest;
}

std::string english_name(const std::string& code) {
  icu::UnicodeString name;
  std::string text;
  icu::Locale(code.c_str()).getDisplayName(icu::Locale::getEnglish(), name).toUTF8String(text);
  return text.empty() ? code : text;
}

std::string canonical_language(std::string_view code) {
  constexpr std::size_t kMaxCodeBytes = 35;
  if (code.size() > kMaxCodeBytes) return "";
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale locale = icu::Locale::forLanguageTag(replaced(code, "_", "-"), status);
  const auto tag = locale.toLanguageTag<std::string>(status);
  return U_FAILURE(status) != 0 || tag == "und" ? "" : tag;
}

std::string iso_language(std::string_view word) {
  static const std::vector<icu::Locale> kLanguages = two_letter_languages();
  const std::size_t dash = std::min(word.find_first_of("-_"), word.size());
  const std::string base = to_lower(word.substr(0, dash));
  if (base.size() < 2 || base.size() > 3) return "";
  if (dash < word.size() && !is_region_or_script(to_lower(word.substr(dash + 1)))) return "";
  for (const icu::Locale& language : kLanguages)
    if (base == language.getLanguage() || base == language.getISO3Language())
      return canonical_language(language.getLanguage() + std::string(word.substr(dash)));
  return has_locale(base) ? canonical_language(word) : "";
}

std::string language_named(std::string_view name) {
  if (std::string code = iso_language(name); !code.empty()) return code;
  const auto text = icu::UnicodeString::fromUTF8(name);
  for (const icu::Locale& language : two_letter_languages()) {
    icu::UnicodeString shown;
    for (const icu::Locale* display_locale : {&icu::Locale::getEnglish(), &language})
      if (language.getDisplayLanguage(*display_locale, shown).caseCompare(text, 0) == 0)
        return language.getLanguage();
  }
  return "";
}

std::string base_language(std::string_view code) {
  return to_lower(code.substr(0, code.find_first_of("-_")));
}

bool languages_differ(std::string_view a, std::string_view b) {
  return !a.empty() && !b.empty() && base_language(a) != base_language(b);
}

std::string language_of_file(const std::string& path) {
  const std::vector<std::string> parts = name_parts(path);
  for (std::size_t i = 0; i + 1 < parts.size(); ++i)
    if (std::string code = language_of_suffix(parts[i]); !code.empty()) return code;
  return "";
}

std::array<std::string, 2> languages_of_files(const std::array<std::string, 2>& paths) {
  const std::vector<std::string> first = name_parts(paths[0]);
  const std::vector<std::string> second = name_parts(paths[1]);
  const auto own_language = [](const auto& parts, const auto& others) {
    for (const std::string& part : parts) {
      if (std::ranges::count(others, part) > 0) continue;
      std::string code = (&part == &parts.back() ? language_of_stem : language_of_suffix)(part);
      if (!code.empty()) return code;
    }
    return std::string();
  };
  std::array languages = {own_language(first, second), own_language(second, first)};
  if (languages[0].empty() || languages[1].empty()) return {};
  return languages;
}

}  // namespace onmt
