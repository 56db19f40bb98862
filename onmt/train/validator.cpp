#include "onmt/train/validator.h"

#include <cmath>

#include "onmt/base/log.h"
#include "onmt/metrics/bleu.h"

namespace onmt {
namespace {

constexpr Index kTranslationBatch = 64;
// Guessing would give the vocabulary's size.
constexpr double kHopelessPerplexity = 1e15;

}  // namespace

void ValidationOptions::describe(OptionSet& v) {
  v.group("Validation");
  v("validation_metric", validation_metric, "What chooses the best model and triggers decay.",
    Choices<Metric>{{"perplexity", Metric::perplexity}, {"bleu", Metric::bleu}});
  v("valid_steps", valid_steps, "Validate every so many updates, as well as after each epoch.",
    at_least(0));
  v("early_stopping", early_stopping,
    "Stop after this many validations in a row without a new best; 0 never does.", at_least(0));
}

Validator::Validator(const TranslationModel& model, const Dataset& data,
                     const ValidationOptions& options, const BatchOptions& batching,
                     const DecodingOptions& decoding)
    : model_(model), data_(data), batches_(BatchPlan::in_order(data.valid(), batching)) {
  decoding.check(model.architecture().has_attention());
  if (options.validation_metric == ValidationOptions::Metric::bleu)
    translator_.emplace(model, decoding, kTranslationBatch);
}

double Validator::operator()(Context& ctx) {
  const double found = perplexity(ctx);
  // BLEU is often exactly 0 at first. Perplexity breaks such ties, far below the digits shown.
  return translator_ ? bleu() + 1e-6 / found : found;
}

double Validator::perplexity(Context& ctx) const {
  const Corpus& corpus = data_.valid();
  PairScore total;
  for (Index b = 0; b < batches_.size(); ++b) {
    std::vector<TokenPair> pairs;
    for (const Index i : batches_[b]) pairs.push_back({corpus.source(i), corpus.target(i)});
    for (const PairScore& score : score_pairs(ctx, model_, pairs)) {
      total.log_prob += score.log_prob;
      total.tokens += score.tokens;
      total.correct += score.correct;
    }
  }
  const double perplexity = std::exp(-total.log_prob / double(total.tokens));
  if (!(perplexity < kHopelessPerplexity))
    throw Error(
        "Training has diverged: the validation perplexity is {:.3g}. These weights were not saved. "
        "Lower -learning_rate.",
        perplexity);
  log::info("Validation perplexity: {:.2f}", perplexity);
  log::info("Validation accuracy: {:.2f}", 100.0 * double(total.correct) / double(total.tokens));
  return perplexity;
}

double Validator::bleu() {
  const Corpus& corpus = data_.valid();
  std::vector<EncodedText> sources(corpus.size());
  std::vector<std::string> references(corpus.size());
  for (Index i = 0; i < corpus.size(); ++i) {
    sources[i].ids.assign(corpus.source(i).begin(), corpus.source(i).end());
    for (const TokenId id : sources[i].ids)
      sources[i].tokens.emplace_back(data_.source_codec().vocabulary().token(id));
    references[i] = data_.valid_reference(i);
  }
  std::vector<std::string> hypotheses;
  for (auto& n_best : translator_->translate(sources))
    hypotheses.push_back(std::move(n_best[0].text));

  const double bleu = corpus_bleu(hypotheses, references);
  log::info("Validation BLEU: {:.2f}", bleu);
  return bleu;
}

}  // namespace onmt
