#pragma once

#include <optional>

#include "onmt/data/batching.h"
#include "onmt/data/dataset.h"
#include "onmt/search/translator.h"

namespace onmt {

struct ValidationOptions {
  enum class Metric { perplexity, bleu };

  Metric validation_metric = Metric::perplexity;
  Index valid_steps = 0;
  Index early_stopping = 0;

  void describe(OptionSet& v);

  std::string_view metric_name() const {
    return validation_metric == Metric::bleu ? "BLEU" : "perplexity";
  }
  // Positive if `score` is better than `other`.
  double gain(double score, double other) const {
    return validation_metric == Metric::bleu ? score - other : other - score;
  }
};

class Validator {
 public:
  Validator(const TranslationModel& model, const Dataset& data, const ValidationOptions& options,
            const BatchOptions& batching, const DecodingOptions& decoding);

  // Logs its findings and returns the chosen metric. Perplexity is without label smoothing, and
  // BLEU is of raw text against the user's own lines.
  double operator()(Context& ctx);

 private:
  double perplexity(Context& ctx) const;
  double bleu();

  const TranslationModel& model_;
  const Dataset& data_;
  BatchPlan batches_;
  std::optional<Translator> translator_;
};

}  // namespace onmt
