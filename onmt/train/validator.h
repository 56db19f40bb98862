#pragma once

#include <array>
#include <optional>

#include "onmt/data/batching.h"
#include "onmt/data/dataset.h"
#include "onmt/parallel/communicator.h"
#include "onmt/report/run_report.h"
#include "onmt/search/translator.h"
#include "onmt/train/batches.h"

namespace onmt {

struct ValidationOptions {
  enum class Metric { perplexity, loss, bleu, ter, dlratio };

  Metric validation_metric = Metric::perplexity;
  Index valid_steps = 0;
  Index early_stopping = 0;

  void describe(OptionSet& v);

  std::string_view metric_name() const {
    return std::array{"perplexity", "loss", "BLEU", "TER", "dlratio"}.at(int(validation_metric));
  }
  bool translates() const { return validation_metric >= Metric::bleu; }
  // Positive if `score` is better than `other`.
  double gain(double score, double other) const {
    return validation_metric == Metric::bleu ? score - other : other - score;
  }
};

struct Validation {
  double perplexity = 0;  // Without label smoothing.
  double accuracy = 0;
  ValidationOptions options;
  double value = 0;  // Of the chosen metric; a translation's is against the user's own lines.

  // Those of translations often start out flat. Perplexity breaks ties, far below the digits shown.
  double score() const {
    return options.translates() ? value + options.gain(1e-6 / perplexity, 0) : value;
  }
  void report(MetricsLog& metrics, Index epoch, Index update) const;
};

// Shares the validation set out among the workers. All get the same result.
class Validator {
 public:
  static constexpr Index kTranslationBatch = 64;

  Validator(const TranslationModel& model, const Dataset& data, const ValidationOptions& options,
            const BatchOptions& batching, const DecodingOptions& decoding,
            Communicator& communicator);

  Validation operator()(Context& ctx, Index part_tokens);

 private:
  double score_translations();

  const TranslationModel& model_;
  const Dataset& data_;
  ValidationOptions options_;
  Communicator& communicator_;
  BatchPlan batches_;
  std::optional<Translator> translator_;
};

}  // namespace onmt
