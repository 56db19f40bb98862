#include "onmt/documents/translation_memory.h"

#include "onmt/base/caller_stop.h"
#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

std::string key_of(std::string_view source) {
  return replaced(to_nfc(trimmed(source, {0, source.size()}).of(source)), "\u00A0", " ");
}

std::string key_in_context(const std::string& source, std::string_view context) {
  return std::string(context) + '\0' + source;
}

// Whether the file's sides are the wanted ones in reverse. Throws if they are other languages.
bool is_reversed(const PairStream& file, const std::string& path,
                 const std::array<std::string, 2>& wanted) {
  BySide<std::string> own = file.side_names();
  for (std::string& name : own)
    name = file.names_are_languages() ? canonical_language(name) : language_named(name);
  const auto fits = [&](const std::string& source, const std::string& target) {
    return !languages_differ(source, wanted[kSource]) && !languages_differ(target, wanted[kTarget]);
  };
  if (fits(own[kSource], own[kTarget])) return false;
  if (fits(own[kTarget], own[kSource])) return true;
  throw InputError(
      "The memory '{}' goes from '{}' to '{}', and the translation from '{}' to '{}'. Give a "
      "memory of that pair.",
      path, own[kSource], own[kTarget], wanted[kSource], wanted[kTarget]);
}

}  // namespace

void TranslationMemory::read(const std::string& path, const std::array<std::string, 2>& languages,
                             const ReadOptions& reading) {
  const FormatOptions options{.languages = {languages[kSource], languages[kTarget]}};
  const std::unique_ptr<PairStream> file = open_corpus_file(path, options, reading);
  std::optional<bool> swaps;
  for (SentencePair pair; file->next(pair); pair = {}) {
    throw_if_stopped();
    if (pair.is_bad || is_blank(pair.text[kSource]) || is_blank(pair.text[kTarget])) continue;
    if (!swaps) swaps = is_reversed(*file, path, languages);
    add(pair.text[*swaps ? kTarget : kSource], pair.text[*swaps ? kSource : kTarget], pair.context);
  }
}

void TranslationMemory::add(std::string_view source, std::string_view target,
                            std::string_view context) {
  const std::string key = key_of(source);
  target = trimmed(target, {0, target.size()}).of(target);
  targets_.try_emplace(key_in_context(key, context), target);
  if (!context.empty()) targets_.try_emplace(key, target);
  ++size_;
}

std::optional<std::string> TranslationMemory::find(std::string_view text,
                                                   std::string_view context) const {
  if (targets_.empty()) return std::nullopt;
  const std::string key = key_of(text);
  auto found = targets_.find(key_in_context(key, context));
  if (found == targets_.end()) found = targets_.find(key_in_context(key, ""));
  if (found == targets_.end()) found = targets_.find(key);
  if (found == targets_.end()) return std::nullopt;
  const TextSpan words = trimmed(text, {0, text.size()});
  return std::string(text).replace(words.begin, words.size(), found->second);
}

}  // namespace onmt
