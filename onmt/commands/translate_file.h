// onmt-translate: its options, which the library shares, and its work on a file.
#pragma once

#include <string>
#include <vector>

#include "onmt/documents/document.h"
#include "onmt/translate/pipeline.h"

namespace onmt {

struct TranslateOptions : PipelineOptions {
  enum class OutputFormat { text, jsonl };
  enum class Splitting { unless_raw, yes, no };

  std::string src;
  std::string tgt;
  int input_format = 0;  // An index into document_format_names().
  std::string output = "pred.txt";
  OutputFormat output_format = OutputFormat::text;
  bool idx_files = false;
  bool tgt_prefix = false;
  bool score_only = false;
  bool with_score = false;
  bool verbose = false;
  bool time = false;
  std::string save_attention;
  std::string glossary;
  std::vector<std::string> protect;
  Splitting split_sentences = Splitting::unless_raw;

  void describe(OptionSet& v);
  // Reads the glossary file, unless the caller passes a glossary.
  JobOptions job_options(const Pipeline& pipeline,
                         std::shared_ptr<const Glossary> loaded = nullptr) const;
  // The model's direction for -src_lang and -tgt_lang, or else for the document's languages.
  std::shared_ptr<const Direction> direction(const Pipeline& pipeline,
                                             const Document* document = nullptr) const;

 private:
  void describe_files(OptionSet& v);
};

// Decoding options that `given` does not name take the values stored in the model.
void translate_file(TranslateOptions options, const Settings& given);

}  // namespace onmt
