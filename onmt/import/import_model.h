// `onmt-model import`: other toolkits' translation models. docs/import.md says which.
#pragma once

#include "onmt/models/model_output.h"
#include "onmt/text/tokenizer_options.h"

namespace onmt {

// What an OpenNMT-py checkpoint does not hold about one side's text.
struct ImportedSideOptions {
  std::string subword_model;
  TokenizerOptions tokenizer;

  bool operator==(const ImportedSideOptions&) const = default;
};

struct ImportedTextOptions {
  ImportedSideOptions src;
  ImportedSideOptions tgt;
  bool pretokenized = false;
  std::string src_prefix;
  std::string src_suffix;

  void describe(OptionSet& v);
  bool operator==(const ImportedTextOptions&) const = default;
};

struct ImportOptions {
  std::string model;
  ModelOutput output;
  ImportedTextOptions text;
  std::string base;

  void describe(OptionSet& v);
};

void import_model(const ImportOptions& options);

}  // namespace onmt
