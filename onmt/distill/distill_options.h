#pragma once

#include "onmt/train/train_options.h"
#include "onmt/translate/pipeline.h"

namespace onmt {

struct DistillOptions {
  std::vector<std::string> teacher;
  std::vector<std::string> src;
  std::string valid_src;
  std::string valid_tgt;
  std::string save_model;
  LanguagePair languages;
  Index min_sentences = 200'000;
  std::optional<Index> teacher_beam_size;
  Quantization teacher_quantize = Quantization::int8;
  std::optional<Index> subword_size;
  bool overwrite = false;
  bool keep_work = false;
  ReadOptions reading;
  TrainOptions
      student;  // Of these, only the model, the recipe, the search and the device are options.

  void describe(OptionSet& v);

  // How to run `models` on the chosen device.
  PipelineOptions running(std::vector<std::string> models) const;
};

}  // namespace onmt
