// onmt-preprocess: preprocessing, with the stages that need a model.
#pragma once

#include "onmt/preprocess/preprocess_options.h"

namespace onmt {

struct PreprocessCorpusOptions : PreprocessOptions {
  std::vector<std::string> clean_model;
  double clean_threshold = 0.3;
  std::vector<std::string> mono_tgt;
  std::vector<std::string> reverse_model;
  std::vector<Index> gpuid = {0};

  void describe(OptionSet& v);
};

void preprocess_corpus(const PreprocessCorpusOptions& options, const Settings& given);

}  // namespace onmt
