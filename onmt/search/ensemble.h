#pragma once

#include <vector>

#include "onmt/models/language_model.h"
#include "onmt/models/shortlist.h"
#include "onmt/models/translation_model.h"

namespace onmt {

// The models that predict together. A word's log-probability is the mean of the translation
// models', plus the language model's times its weight. Attention and features are the first's.
struct Ensemble {
  std::vector<const TranslationModel*> models;
  const LanguageModel* fused = nullptr;
  const Shortlist* shortlist = nullptr;

  const TranslationModel& first() const { return *models.front(); }
};

}  // namespace onmt
