#pragma once

#include <vector>

#include "onmt/models/language_model.h"
#include "onmt/models/shortlist.h"
#include "onmt/models/translation_model.h"

namespace onmt {

// The models that predict together. A word's log-probability is the mean over the translation
// models, plus the weighted log-probability of the language model (shallow fusion). Attention and
// word features come from the first model.
struct Ensemble {
  std::vector<const TranslationModel*> models;
  const LanguageModel* language_model = nullptr;
  const Shortlist* shortlist = nullptr;

  const TranslationModel& first() const { return *models.front(); }
};

}  // namespace onmt
