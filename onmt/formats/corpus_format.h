// Files that hold both sides of a corpus. docs/data.md says what is read from each kind.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onmt/formats/column_layout.h"
#include "onmt/formats/pair_stream.h"
#include "onmt/io/line_reader.h"

namespace onmt {

struct FormatOptions {
  enum class Choice { automatic, yes, no };

  std::string format;
  std::vector<std::string> columns;
  std::string delimiter;
  Choice header = Choice::automatic;
  Choice quotes = Choice::automatic;
  BySide<std::string> languages;
  SelectedColumns selected;

  void describe(OptionSet& v);
};

// An open file, with a copy of its start for detecting the format.
struct CorpusFile {
  std::string name;
  // The first whole lines, in UTF-8, from the first character that is not blank.
  std::string start;
  std::unique_ptr<ByteSource> text;  // The whole file, including `start`.
  const FormatOptions& options;
  const ReadOptions& reading;

  LineReader lines() { return {std::move(text), name, reading}; }
};

struct CorpusFormat {
  std::string_view name;
  std::vector<std::string_view> options;       // The FormatOptions that apply to this format.
  bool (*recognizes)(std::string_view start);  // Null if the format needs -format.
  // The stream gives an untranslated entry as a pair with an empty target.
  std::unique_ptr<PairStream> (*open)(CorpusFile& file);
};

template <class Reader>
std::unique_ptr<PairStream> open_as(CorpusFile& file) {
  return std::make_unique<Reader>(file);
}

// The list of formats. A file is read by the first format that recognises it.
#define ONMT_CORPUS_FORMATS kTmx, kXliff, kJsonLines, kConllU, kPo, kTsv, kCsv, kConll, kSrl, kLisa

extern const CorpusFormat ONMT_CORPUS_FORMATS;

std::unique_ptr<PairStream> open_corpus_file(const std::string& path, const FormatOptions& options,
                                             const ReadOptions& reading);

}  // namespace onmt
