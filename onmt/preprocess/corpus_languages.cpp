#include "onmt/preprocess/corpus_languages.h"

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

// "translation.de", "German" or "English (US)".
std::string language_of_column(std::string_view name) {
  name = name.substr(0, name.find(" ("));
  return language_named(with_single_spaces(name.substr(name.rfind('.') + 1)));
}

std::string pair_in_words(const BySide<std::string>& languages) {
  const auto shown = [](const std::string& code) { return code.empty() ? "?" : code; };
  return fmt::format("from {} to {}", shown(languages[kSource]), shown(languages[kTarget]));
}

}  // namespace

CorpusLanguages::CorpusLanguages(const BySide<std::string>& given) {
  for (const Side side : kSides) {
    given_[side] = language_named(given[side]);
    if (given_[side].empty()) given_[side] = canonical_language(given[side]);
  }
}

BySide<std::string> CorpusLanguages::languages_of(const File& file) const {
  // A suffix can mislead, so the options overrule it.
  if (file.paths[kSource] != file.paths[kTarget])
    return overridden_by_options(languages_of_files(file.paths));

  BySide<std::string> languages = file.pairs.side_names();
  for (std::string& name : languages) {
    if (!file.pairs.names_are_languages())
      name = language_of_column(name);
    else
      name = iso_language(name).empty() ? canonical_language(name) : iso_language(name);
  }
  if (!file.pairs.names_are_languages() &&
      (languages[kSource].empty() || languages[kTarget].empty()))
    return {};
  for (const Side side : kSides)
    if (given_[side] != kMultipleLanguages && languages_differ(languages[side], given_[side]))
      throw InputError(
          "{} goes {}, and -{}_lang is {}. Leave that out; or, in a table, choose with -columns.",
          file.description, pair_in_words(languages), side == kSource ? "src" : "tgt",
          given_[side]);
  return languages;
}

// Refuses a file whose column names, which need not be languages, are the first file's reversed.
void CorpusLanguages::check_direction(const File& file) {
  BySide<std::string> names = file.pairs.side_names();
  for (std::string& name : names) name = to_lower(name.substr(0, name.find('-')));
  if (first_names_[kSource].empty()) first_names_ = names;
  if (!are_all_tagged_ && names[kSource] != names[kTarget] &&
      names == BySide<std::string>{first_names_[kTarget], first_names_[kSource]})
    throw InputError(
        "{} goes {}, and the first file the other way. Choose one direction, with -columns or with "
        "-src_lang and -tgt_lang.",
        file.description, pair_in_words(names));
}

void CorpusLanguages::add(const File& file) {
  are_all_tagged_ = are_all_tagged_ && !leading_tag(with_single_spaces(file.first_source)).empty();
  check_direction(file);
  const BySide<std::string> own = languages_of(file);
  const BySide<std::string> earlier = found_;
  for (const Side side : kSides) {
    if (found_[side].empty()) found_[side] = own[side];
    if (!languages_differ(own[side], found_[side])) continue;
    if (!are_all_tagged_ && given_[side] != kMultipleLanguages)
      throw InputError(
          "{} goes {}, and the files before it {}. Give files of one language pair. For one model "
          "of several, start each source line with a tag such as >>{}<<; or add -{}_lang mul.",
          file.description, pair_in_words(own), pair_in_words(earlier),
          own[kTarget].empty() ? "fr" : own[kTarget], side == kSource ? "src" : "tgt");
    found_[side] = kMultipleLanguages;
  }
}

BySide<std::string> CorpusLanguages::overridden_by_options(BySide<std::string> languages) const {
  for (const Side side : kSides)
    if (!given_[side].empty()) languages[side] = given_[side];
  return languages;
}

}  // namespace onmt
