// Files that hold both sides of a corpus. docs/data.md says what is read from each kind.
#pragma once

#include <memory>
#include <optional>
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
  ColumnRoles roles;

  void describe(OptionSet& v);
};

// A file that has been opened and looked at.
struct CorpusFile {
  std::string name;
  // Its first whole lines, in UTF-8, from the first character that is not blank.
  std::string start;
  std::unique_ptr<ByteSource> text;  // All of it.
  const FormatOptions& options;
  const ReadOptions& reading;

  LineReader lines() { return {std::move(text), name, reading}; }
};

struct CorpusFormat {
  std::string_view name;
  std::vector<std::string_view> options;       // Those of FormatOptions that it reads.
  bool (*recognizes)(std::string_view start);  // Null if only -format can choose it.
  // An untranslated entry comes with an empty target.
  std::unique_ptr<PairStream> (*open)(CorpusFile& file);
};

template <class Reader>
std::unique_ptr<PairStream> open_as(CorpusFile& file) {
  return std::make_unique<Reader>(file);
}

// Each is defined in its own file. Naming it here registers it, and the first that recognises a
// file reads it.
#define ONMT_CORPUS_FORMATS kTmx, kXliff, kJsonLines, kConllU, kPo, kTsv, kCsv, kConll, kSrl

extern const CorpusFormat ONMT_CORPUS_FORMATS;

std::unique_ptr<PairStream> open_corpus_file(const std::string& path, const FormatOptions& options,
                                             const ReadOptions& reading);

}  // namespace onmt
