#include "onmt/train/validator.h"

#include <array>
#include <cmath>
#include <sstream>

#include "onmt/base/log.h"
#include "onmt/metrics/corpus_scores.h"

namespace onmt {

void ValidationOptions::describe(OptionSet& v) {
  v.group("Validation");
  v("validation_metric", validation_metric, "What chooses the best model and triggers decay.",
    Choices<Metric>{{"perplexity", Metric::perplexity},
                    {"loss", Metric::loss},
                    {"bleu", Metric::bleu},
                    {"ter", Metric::ter},
                    {"dlratio", Metric::dlratio}});
  v("valid_steps", valid_steps, "Validate every so many updates, as well as after each epoch.",
    at_least(0));
  v("early_stopping", early_stopping,
    "Stop after this many validations in a row without a new best; 0 never does.", at_least(0));
}

void Validation::report(MetricsLog& metrics, Index epoch, Index update) const {
  log::info("Validation perplexity: {:.2f}", perplexity);
  log::info("Validation accuracy: {:.2f}", accuracy);
  std::vector<Measurement> measurements = {{"perplexity", perplexity}, {"accuracy", accuracy}};
  if (options.validation_metric != ValidationOptions::Metric::perplexity) {
    log::info("Validation {}: {:.2f}", options.metric_name(), value);
    measurements.push_back(
        {std::array{"", "loss", "bleu", "ter", "dlratio"}.at(int(options.validation_metric)),
         value});
  }
  metrics.add("validation", epoch, update, measurements);
}

Validator::Validator(const TranslationModel& model, const Dataset& data,
                     const ValidationOptions& options, const BatchOptions& batching,
                     const DecodingOptions& decoding, Communicator& communicator)
    : model_(model),
      data_(data),
      options_(options),
      communicator_(communicator),
      batches_(BatchPlan::in_order(data.valid(), batching)) {
  decoding.check(model.architecture().has_attention());
  if (options.translates()) translator_.emplace(model, decoding, kTranslationBatch);
}

Validation Validator::operator()(Context& ctx, Index part_tokens) {
  std::array<double, 3> totals{};
  auto& [log_prob, tokens, correct] = totals;
  for (Index b = communicator_.rank(); b < batches_.size(); b += communicator_.size()) {
    for (const std::span<const TokenPair> part : split(batches_[b], part_tokens))
      for (const PairScore& score : score_pairs(ctx, model_, part)) {
        log_prob += score.log_prob;
        tokens += double(score.tokens);
        correct += double(score.correct);
      }
  }
  communicator_.sum(totals);

  Validation found{.perplexity = std::exp(-log_prob / tokens),
                   .accuracy = 100 * correct / tokens,
                   .options = options_};
  found.value = options_.validation_metric == ValidationOptions::Metric::loss ? -log_prob / tokens
                                                                              : found.perplexity;
  if (translator_ && std::isfinite(found.perplexity)) found.value = score_translations();
  return found;
}

double Validator::score_translations() {
  const Corpus& corpus = data_.valid();
  std::vector<EncodedText> sources;
  for (Index i = communicator_.rank(); i < corpus.size(); i += communicator_.size()) {
    EncodedText& source = sources.emplace_back();
    source.ids.assign(corpus.source(i).begin(), corpus.source(i).end());
    const std::span<const TokenId> features = corpus.pairs(i, 1)[0].source_features;
    source.features.assign(features.begin(), features.end());
    for (const TokenId id : source.ids)
      source.tokens.emplace_back(data_.source_codec().vocabulary().token(id));
  }
  std::string own;
  for (const auto& n_best : translator_->translate(sources)) own += n_best[0].text + "\n";

  std::vector<std::istringstream> by_rank;
  for (const std::string& text : communicator_.gather(own)) by_rank.emplace_back(text);
  std::vector<std::string> hypotheses(corpus.size());
  std::vector<std::string> references(corpus.size());
  for (Index i = 0; i < corpus.size(); ++i) {
    std::getline(by_rank[i % communicator_.size()], hypotheses[i]);
    references[i] = data_.valid_reference(i);
  }
  using Metric = ValidationOptions::Metric;
  const Metric metric = options_.validation_metric;
  return (metric == Metric::bleu  ? corpus_bleu
          : metric == Metric::ter ? corpus_ter
                                  : corpus_edit_ratio)(hypotheses, references);
}

}  // namespace onmt
