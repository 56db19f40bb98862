#pragma once

#include <string>
#include <vector>

#include "onmt/documents/document.h"
#include "onmt/translate/input_options.h"
#include "onmt/translate/translator_pool.h"

namespace onmt {

// What is done to a text besides translating it.
struct TextOptions {
  std::string glossary;
  std::vector<std::string> protect;
  bool split_sentences = false;
  std::string src_lang;

  void describe(OptionSet& v);
  bool is_plain() const { return glossary.empty() && protect.empty() && !split_sentences; }
  // Reads the glossary.
  PassageOptions open(const ReadOptions& reading) const;
};

struct SamplingChoice {
  Index top_k = 0;  // -1: all words.
  double top_p = 0;
  double temperature = 1;
  Index seed = 3435;

  void describe(OptionSet& v);
  bool is_on() const { return top_k != 0 || top_p > 0 || temperature != 1; }
};

struct TranslateOptions {
  enum class OutputFormat { text, jsonl };

  EnsembleOptions ensemble;
  InputOptions input{.max_source_length = 2048};
  DocumentFormat input_format = DocumentFormat::automatic;
  std::string output = "pred.txt";
  OutputFormat output_format = OutputFormat::text;
  bool tgt_prefix = false;
  bool score_only = false;
  bool with_score = false;
  bool verbose = false;
  bool time = false;
  std::string phrase_table;
  std::string save_attention;
  TextOptions text;
  DecodingOptions decoding;
  SamplingChoice sampling;
  DeviceOptions device;

  void describe(OptionSet& v);
  // Those that `given` does not name are the model's.
  DecodingOptions decoding_for(const ModelFile& file, const Settings& given) const;

 private:
  void describe_files(OptionSet& v);
};

void describe_forms(OptionSet& v, EnsembleOptions& options);

}  // namespace onmt
