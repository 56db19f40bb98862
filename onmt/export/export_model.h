// `onmt-model export` and `onmt-model merge`. docs/export.md says what each format can hold.
#pragma once

#include "onmt/models/model_output.h"
#include "onmt/text/direction.h"

namespace onmt {

struct ExportModelOptions {
  enum class Format { none, ctranslate2, transformers, argos, peft };

  std::string model;
  Format format = Format::none;
  ModelOutput output;
  LanguagePair languages;

  void describe(OptionSet& v);
};

void export_model(const ExportModelOptions& options);

struct MergeOptions {
  std::string model;
  ModelOutput output;

  void describe(OptionSet& v);
};

// Writes a model with its LoRA adapters added to its weights.
void merge_adapters(const MergeOptions& options);

}  // namespace onmt
