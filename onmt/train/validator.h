#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "onmt/data/batching.h"
#include "onmt/data/dataset.h"
#include "onmt/metrics/analysis_scores.h"
#include "onmt/models/lisa.h"
#include "onmt/models/translation_model.h"
#include "onmt/parallel/communicator.h"
#include "onmt/report/run_report.h"
#include "onmt/search/decoding_options.h"
#include "onmt/train/batches.h"
#include "onmt/train/stop_request.h"
#include "onmt/translate/translator.h"

namespace onmt {

struct ValidationOptions {
  enum class Metric { perplexity, loss, accuracy, f1, bleu, ter, dlratio };

  Metric validation_metric = Metric::perplexity;
  Index valid_steps = 0;
  Index early_stopping = 0;

  void describe(OptionSet& v);

  // Refuses a metric that does not apply to this type of model.
  void check(const Architecture& a, const Codec& target) const;

  std::string_view metric_name() const {
    return std::array{"perplexity", "loss", "accuracy", "F1", "BLEU", "TER", "dlratio"}.at(
        int(validation_metric));
  }
  bool translates() const { return validation_metric >= Metric::bleu; }
  // Positive if `score` is better than `other`.
  double gain(double score, double other) const {
    const bool rises = validation_metric >= Metric::accuracy && validation_metric <= Metric::bleu;
    return rises ? score - other : other - score;
  }
};

struct Validation {
  double perplexity = 0;  // Without label smoothing.
  double accuracy = 0;    // For a tagger, of its decoded tags.
  std::optional<double> f1;
  std::vector<AnalysisScores::Score> syntax;  // For LISA.
  ValidationOptions options;
  double value = 0;  // The value of -validation_metric.

  // The value that ranks models. Metrics such as BLEU often tie early in training, so perplexity
  // breaks ties, far below the digits shown.
  double score() const {
    return options.validation_metric > ValidationOptions::Metric::loss
               ? value + options.gain(1e-6 / perplexity, 0)
               : value;
  }
  void report(MetricsLog& metrics, Index epoch, Index update) const;
};

// The source of a validation pair, as a Translator takes it.
EncodedText valid_source(const Dataset& data, Index pair);

// The validation set's target tokens, with each </s>.
double valid_target_tokens(const Dataset& data);
std::vector<std::string> valid_references(const Dataset& data);
// Translates `count` validation pairs from `first` on. The workers divide the pairs, and every
// worker gets every translation.
std::vector<std::string> translate_validation(Translator& translator, const Dataset& data,
                                              Index first, Index count, Communicator& communicator);

// Scores the validation set, divided among the workers. Every worker gets the same result.
class Validator {
 public:
  static constexpr Index kTranslationBatch = 64;

  Validator(const Model& model, const Dataset& data, const ValidationOptions& options,
            const BatchOptions& batching, const DecodingOptions& decoding,
            Communicator& communicator);

  Validation operator()(Context& ctx, Index part_tokens);

 private:
  double score_translations();
  std::vector<TokenPair> own_pairs() const;
  void score_tags(Context& ctx, Validation& found);
  void score_analyses(Context& ctx, const Lisa& lisa, Validation& found);

  const Model& model_;
  const Dataset& data_;
  ValidationOptions options_;
  Communicator& communicator_;
  BatchPlan batches_;
  std::optional<Translator> translator_;
};

// Loads the best model's weights into `model`, translates the validation set, and returns "BLEU"
// and "chrF". All workers must call it. After a signal or at the time limit, it scores
// the pairs that it has translated so far, and the scores' names say how many those are.
std::map<std::string, double> final_scores(TranslationModel& model, const std::string& best,
                                           const Dataset& data, const DecodingOptions& decoding,
                                           Communicator& communicator, const StopRequest& stop);

}  // namespace onmt
