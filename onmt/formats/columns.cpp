#include "onmt/formats/columns.h"

#include <unicode/locid.h>
#include <unicode/uloc.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <set>

#include <array>
#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/text/fields.h"
#include "onmt/text/tokenizer.h"

namespace onmt {
namespace {

constexpr auto kSideTitles =
    std::to_array<std::pair<const char*, const char*>>({{"source", "target"},
                                                        {"src", "tgt"},
                                                        {"src", "trg"},
                                                        {"quelle", "ziel"},
                                                        {"ausgangstext", "zieltext"},
                                                        {"source", "cible"},
                                                        {"origen", "destino"},
                                                        {"origem", "destino"},
                                                        {"origine", "destinazione"},
                                                        {"bron", "doel"},
                                                        {"källa", "mål"},
                                                        {"źródło", "cel"},
                                                        {"оригинал", "перевод"},
                                                        {"原文", "訳文"},
                                                        {"原文", "译文"},
                                                        {"원문", "번역문"}});

std::set<std::string> column_names() {
  std::set<std::string> names = {"source",   "target", "src",      "tgt",
                                 "trg",      "text",   "sentence", "translation",
                                 "original", "input",  "output",   "reference"};
  for (const auto& [source, target] : kSideTitles) names.insert({source, target});
  for (const char* const* code = uloc_getISOLanguages(); *code != nullptr; ++code) {
    if (std::string_view(*code).size() > 2) continue;
    icu::UnicodeString name;
    std::string utf8;
    icu::Locale(*code).getDisplayLanguage(icu::Locale::getEnglish(), name).toUTF8String(utf8);
    names.insert({*code, to_lower(utf8)});
  }
  return names;
}

}  // namespace

std::optional<BySide<std::string>> wanted_columns(const std::vector<std::string>& option) {
  if (option.empty()) return std::nullopt;
  const char separator = option[0].find(',') != std::string::npos ? ',' : ' ';
  const Record words = option.size() == 1 ? split_at<std::string>(option[0], separator) : option;
  if (words.size() != 2 || words[0] == words[1])
    throw InputError("-columns needs two different ones: the source's, then the target's.");
  return BySide<std::string>{normalized(words[0]), normalized(words[1])};
}

std::optional<BySide<Index>> standard_columns(const Record& names) {
  const auto place_of = [&](std::string_view name) {
    return std::ranges::find(names, name,
                             [](const std::string& field) { return to_lower(normalized(field)); }) -
           names.begin();
  };
  for (const auto& [source, target] : kSideTitles)
    if (std::max(place_of(source), place_of(target)) < std::ssize(names))
      return BySide<Index>{place_of(source), place_of(target)};
  return std::nullopt;
}

bool is_metadata_name(const std::string& field) {
  constexpr std::array kNames = {"id", "key", "index", "label", "score", "url"};
  return std::ranges::count(kNames, to_lower(normalized(field))) > 0;
}

bool is_column_name(const std::string& field) {
  static const std::set<std::string> kNames = column_names();
  std::string name = to_lower(normalized(field));
  if (name.ends_with(')')) name.resize(std::min(name.find(" ("), name.size()));  // English (US)
  if (name.ends_with(" text")) name.resize(name.size() - 5);
  const std::size_t cut = name.find_first_of("_-");  // en-US, source_text
  return !name.empty() &&
         kNames.contains(name.find(' ') == std::string::npos ? name.substr(0, cut) : name);
}

}  // namespace onmt
