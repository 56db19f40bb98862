#include "onmt/formats/corpus_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "onmt/base/error.h"
#include "onmt/base/in_words.h"
#include "onmt/base/log.h"
#include "onmt/formats/file_start.h"
#include "onmt/io/decoders.h"

namespace onmt {
namespace {

constexpr std::reference_wrapper<const CorpusFormat> kCorpusFormats[] = {ONMT_CORPUS_FORMATS};

std::string formats_in_words() {
  std::vector<std::string> detectable;
  std::vector<std::string> others;
  for (const CorpusFormat& format : kCorpusFormats)
    (format.recognizes != nullptr ? detectable : others).emplace_back(format.name);
  return fmt::format("{}, which content tells; or {}.", in_words(detectable, "or"),
                     in_words(others, "or"));
}

const CorpusFormat& format_of(const CorpusFile& file) {
  if (file.start.empty()) throw InputError("'{}' is empty. Check the path.", file.name);
  if (file.options.format.empty() && !file.options.delimiter.empty()) return kCsv;
  const SelectedColumns& selected = file.options.selected;
  if (file.options.format.empty() && !kConllU.recognizes(file.start) &&
      !(selected.word_column + selected.tag_column).empty())
    return kConll;
  std::vector<std::string_view> names;
  for (const CorpusFormat& format : kCorpusFormats) {
    if (file.options.format.empty() ? format.recognizes != nullptr && format.recognizes(file.start)
                                    : file.options.format == format.name)
      return format;
    names.push_back(format.name);
  }
  if (!file.options.format.empty())
    throw InputError("-format must be one of {}; not '{}'.", fmt::join(names, ", "),
                     file.options.format);
  throw InputError(
      "'{}' is none of {}. For plain text, give one file for each side, with -train_src and "
      "-train_tgt.",
      file.name, fmt::join(names, ", "));
}

}  // namespace

void FormatOptions::describe(OptionSet& v) {
  const Choices<Choice> choices = {
      {"auto", Choice::automatic}, {"true", Choice::yes}, {"false", Choice::no}};
  v.group("Files with both sides");
  v("format", format, formats_in_words());
  v("columns", columns,
    "Source and target: numbers from 1, names in the header, or JSON keys such as translation.de. "
    "For conll and srl, a name for every column.");
  selected.describe(v);
  v("delimiter", delimiter,
    "The character between a CSV file's columns. By default it is detected.");
  v("header", header, "Whether the first row names the columns.", choices)
      .as_switch("true", "false");
  v("quotes", quotes,
    "Whether quotation marks around a field are CSV quoting. If not, they are text.", choices)
      .as_switch("true", "false");
  v.group("Languages");
  v("src_lang", languages[kSource],
    "The source language, such as en or en-GB, if the files or their suffixes do not say. In a TMX "
    "file, it chooses among the languages.");
  v("tgt_lang", languages[kTarget], "The target language.");
}

std::unique_ptr<PairStream> open_corpus_file(const std::string& path, const FormatOptions& options,
                                             const ReadOptions& reading) {
  const std::string name = input_name(path);
  std::unique_ptr<ByteSource> bytes = unpacked(open_bytes(path), name);
  const std::string raw = pull_start(*bytes, kLookedAtBytes);
  const std::string declared = declared_encoding(first_lines(raw));
  const std::string encoding = declared.empty() ? reading.encoding : declared;
  std::unique_ptr<ByteSource> text = as_utf8(put_back(raw, std::move(bytes)), name, encoding);
  const std::string start = pull_start(*text, kLookedAtBytes);
  CorpusFile file{name, first_lines(start), put_back(start, std::move(text)), options, reading};

  const CorpusFormat& format = format_of(file);
  const Settings defaults = to_settings(FormatOptions{});
  for (const auto& [option, setting] : to_settings(options))
    if (option != "format" && !option.ends_with("_lang") &&
        std::ranges::count(format.options, option) == 0 &&
        (!defaults.contains(option) || defaults.at(option).values != setting.values))
      log::warning("-{} has no effect on '{}', which is {}.", option, name, format.name);
  return format.open(file);
}

}  // namespace onmt
