#include "onmt/commands/catalogue_guard.h"

#include <filesystem>
#include <map>

#include "onmt/base/unicode.h"
#include "onmt/documents/document.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/file_start.h"
#include "onmt/io/file_guard.h"

namespace onmt {
namespace {

using CatalogueLines = std::map<BySide<std::string>, Index>;  // The line of each translated pair.

// Empty unless the file is a catalogue.
CatalogueLines translations_in(const std::string& path) {
  const FileGuard separate;  // To look at an output does not make it an input.
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return {};
  try {
    Document document = open_document(path);
    const std::string start = first_lines(pull_start(*document.text, kLookedAtBytes));
    if (!kPo.recognizes(start) && !kXliff.recognizes(start)) return {};
  } catch (const InputError&) {
    return {};
  }
  CatalogueLines lines;
  const FormatOptions options;
  const ReadOptions reading;
  const std::unique_ptr<PairStream> file = open_corpus_file(path, options, reading);
  for (SentencePair pair; file->next(pair); pair = {})
    if (!is_blank(pair.text[kTarget])) lines.emplace(pair.text, pair.line);
  return lines;
}

}  // namespace

void refuse_to_lose_translations(const std::string& output, const std::string& input) {
  CatalogueLines lost = translations_in(output);
  if (lost.empty()) return;
  for (const auto& [pair, line] : translations_in(input)) lost.erase(pair);
  if (!lost.empty())
    throw InputError(
        "{0}:{1}: the output holds {2} translations that the input lacks, and they would be lost. "
        "Name "
        "another -output, and add -translation_memory '{0}' to reuse them.",
        output, lost.begin()->second, lost.size());
}

}  // namespace onmt
