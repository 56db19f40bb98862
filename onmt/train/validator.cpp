#include "onmt/train/validator.h"

#include <array>
#include <cmath>
#include <sstream>

#include "onmt/base/log.h"
#include "onmt/base/option_conflict.h"
#include "onmt/base/unicode.h"
#include "onmt/metrics/corpus_scores.h"
#include "onmt/metrics/tag_scores.h"
#include "onmt/models/model_file.h"
#include "onmt/models/parameter_io.h"
#include "onmt/search/analyze.h"
#include "onmt/search/tagging.h"
#include "onmt/train/parent_model.h"

namespace onmt {

void ValidationOptions::describe(OptionSet& v) {
  v.group("Validation");
  v("validation_metric", validation_metric, "What chooses the best model and triggers decay.",
    Choices<Metric>{{"perplexity", Metric::perplexity},
                    {"loss", Metric::loss},
                    {"accuracy", Metric::accuracy},
                    {"f1", Metric::f1},
                    {"bleu", Metric::bleu},
                    {"ter", Metric::ter},
                    {"dlratio", Metric::dlratio}});
  v("valid_steps", valid_steps, "Validate every so many updates, as well as after each epoch.",
    at_least(0));
  v("early_stopping", early_stopping,
    "Stop after this many validations in a row without a new best; 0 never does.", at_least(0));
}

void ValidationOptions::check(const Architecture& a, const Codec& target) const {
  if (translates() && !a.translates())
    throw OptionConflict({{"validation_metric"}},
                         "-validation_metric {} is for translation. Use perplexity or accuracy.",
                         metric_name());
  if (validation_metric == Metric::f1 && a.model_type != ModelType::lisa &&
      (a.has_decoder() || !marks_spans(target.vocabulary())))
    throw OptionConflict(
        {{"validation_metric"}},
        "-validation_metric f1 needs a tagger whose tags are O, B-X and so on. Use accuracy.");
}

void Validation::report(MetricsLog& metrics, Index epoch, Index update) const {
  log::info("Validation perplexity: {:.2f}", perplexity);
  log::info("Validation accuracy: {:.2f}", accuracy);
  std::vector<Measurement> measurements = {{"perplexity", perplexity}, {"accuracy", accuracy}};
  const auto add = [&](std::string_view name, double number) {
    log::info("Validation {}: {:.2f}", name, number);
    measurements.push_back({replaced(to_lower(name), " ", "_"), number});
  };
  if (f1) add("F1", *f1);
  for (const auto& [name, number] : syntax)
    if (name != "POS") add(name, number);
  if (options.translates() || options.validation_metric == ValidationOptions::Metric::loss)
    add(options.metric_name(), value);
  metrics.add("validation", epoch, update, measurements);
}

EncodedText valid_source(const Dataset& data, Index pair) {
  const TokenPair stored = data.valid().pairs(pair, 1)[0];
  EncodedText source;
  const Prompt& prompt = data.prompt();  // Translation adds it again.
  source.ids.assign(stored.source.begin() + std::ssize(prompt.before_source),
                    stored.source.end() - std::ssize(prompt.after_source));
  source.features.assign(stored.source_features.begin(), stored.source_features.end());
  source.frames.assign(stored.frames.begin(), stored.frames.end());
  for (const TokenId id : source.ids)
    source.tokens.emplace_back(data.source_codec().vocabulary().token(id));
  return source;
}

double valid_target_tokens(const Dataset& data) {
  Index tokens = 0;
  for (Index i = 0; i < data.valid().size(); ++i) tokens += std::ssize(data.valid().target(i)) + 1;
  return double(tokens);
}

std::vector<std::string> valid_references(const Dataset& data) {
  std::vector<std::string> references(data.valid().size());
  for (Index i = 0; i < std::ssize(references); ++i) references[i] = data.valid_reference(i);
  return references;
}

std::vector<std::string> translate_validation(Translator& translator, const Dataset& data,
                                              Index first, Index count,
                                              Communicator& communicator) {
  std::vector<EncodedText> sources;
  for (Index i = communicator.rank(); i < count; i += communicator.size())
    sources.push_back(valid_source(data, first + i));
  std::string own;
  for (const auto& n_best : translator.translate(sources, Validator::kTranslationBatch))
    own += n_best[0].text + "\n";

  std::vector<std::istringstream> by_rank;
  for (const std::string& text : communicator.gather(own)) by_rank.emplace_back(text);
  std::vector<std::string> lines(count);
  for (Index i = 0; i < count; ++i) std::getline(by_rank[i % communicator.size()], lines[i]);
  return lines;
}

Validator::Validator(const Model& model, const Dataset& data, const ValidationOptions& options,
                     const BatchOptions& batching, const DecodingOptions& decoding,
                     Communicator& communicator)
    : model_(model),
      data_(data),
      options_(options),
      communicator_(communicator),
      batches_(BatchPlan::in_order(data.valid(), batching)) {
  decoding.check(model.architecture().has_attention());
  if (options.translates())
    translator_.emplace(dynamic_cast<const TranslationModel&>(model), decoding);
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
  if (const auto* lisa = dynamic_cast<const Lisa*>(&model_))
    score_analyses(ctx, *lisa, found);
  else if (!model_.architecture().has_decoder())
    score_tags(ctx, found);
  using Metric = ValidationOptions::Metric;
  const Metric metric = options_.validation_metric;
  found.value = metric == Metric::loss       ? -log_prob / tokens
                : metric == Metric::accuracy ? found.accuracy
                : metric == Metric::f1       ? *found.f1
                                             : found.perplexity;
  if (translator_ && std::isfinite(found.perplexity)) found.value = score_translations();
  return found;
}

std::vector<TokenPair> Validator::own_pairs() const {
  const Corpus& corpus = data_.valid();
  std::vector<TokenPair> own;
  for (Index i = communicator_.rank(); i < corpus.size(); i += communicator_.size())
    own.push_back(corpus.pairs(i, 1)[0]);
  return own;
}

// The roles are those of the gold predicates, with the model's own trees.
void Validator::score_analyses(Context& ctx, const Lisa& lisa, Validation& found) {
  const std::vector<TokenPair> own = own_pairs();
  std::vector<Analysis> gold(own.size()), bare(own.size()), helped(own.size());
  for (Index i = 0; i < std::ssize(own); ++i) {
    gold[i] =
        Analysis::from_line(data_.valid_reference(communicator_.rank() + i * communicator_.size()));
    helped[i].predicates = gold[i].predicates;
  }
  analyze(ctx, lisa, own, bare, {});
  analyze(ctx, lisa, own, helped, {});
  AnalysisScores of_bare, of_helped;
  for (std::size_t i = 0; i < own.size(); ++i) {
    of_bare.add(gold[i], bare[i]);
    of_helped.add(gold[i], helped[i]);
  }
  communicator_.sum(of_bare.counts());
  communicator_.sum(of_helped.roles().counts());
  found.syntax = of_bare.of_syntax();
  found.f1 = of_helped.roles().f1();
}

void Validator::score_tags(Context& ctx, Validation& found) {
  TagScores scores(is_role_labeler(model_));
  Index pair = communicator_.rank();
  for (const std::string& tags :
       tag(ctx, dynamic_cast<const Tagger&>(model_), own_pairs(), kTranslationBatch)) {
    scores.add(model_.target_codec().tokenizer().tokenize(data_.valid_reference(pair)), tags);
    pair += communicator_.size();
  }
  communicator_.sum(scores.counts());
  found.accuracy = scores.accuracy();
  if (marks_spans(model_.target_codec().vocabulary())) found.f1 = scores.f1();
}

double Validator::score_translations() {
  const std::vector<std::string> hypotheses =
      translate_validation(*translator_, data_, 0, data_.valid().size(), communicator_);
  const std::vector<std::string> references = valid_references(data_);
  using Metric = ValidationOptions::Metric;
  const Metric metric = options_.validation_metric;
  if (metric == Metric::bleu)
    return corpus_bleu(hypotheses, references, model_.target_codec().language());
  return (metric == Metric::ter ? corpus_ter : corpus_edit_ratio)(hypotheses, references);
}

namespace {

bool holds_for_any_worker(Communicator& communicator, bool condition) {
  std::array count = {condition ? 1.0 : 0.0};
  communicator.sum(count);
  return count[0] > 0;
}

std::map<std::string, double> translate_and_score(const TranslationModel& model,
                                                  const Dataset& data,
                                                  const DecodingOptions& decoding,
                                                  Communicator& communicator,
                                                  const StopRequest& stop) {
  const Index pairs_at_once = 4 * Validator::kTranslationBatch * communicator.size();
  const Index size = data.valid().size();
  Translator translator(model, decoding);
  std::vector<std::string> hypotheses;
  double longest_part = 0;
  for (Index first = 0; first < size; first += pairs_at_once) {
    const std::optional<StopCause> cause = stop.cause(0.6 * longest_part);
    if (holds_for_any_worker(communicator, cause.has_value())) break;
    const Stopwatch part;
    for (std::string& line : translate_validation(
             translator, data, first, std::min(pairs_at_once, size - first), communicator))
      hypotheses.push_back(std::move(line));
    longest_part = std::max(longest_part, part.seconds());
  }
  if (hypotheses.empty()) {
    log::info("There is no time left to translate the validation set for the report");
    return {};
  }
  std::vector<std::string> references = valid_references(data);
  references.resize(hypotheses.size());
  const double bleu = corpus_bleu(hypotheses, references, model.target_codec().language());
  const double chrf = corpus_chrf(hypotheses, references);
  const std::string part =
      std::ssize(hypotheses) < size ? fmt::format(" (first {} pairs)", hypotheses.size()) : "";
  log::info("On the validation set{}, the best model scores BLEU {:.2f} and chrF {:.2f}", part,
            bleu, chrf);
  return {{"BLEU" + part, bleu}, {"chrF" + part, chrf}};
}

}  // namespace

std::map<std::string, double> final_scores(TranslationModel& model, const std::string& best,
                                           const Dataset& data, const DecodingOptions& decoding,
                                           Communicator& communicator, const StopRequest& stop) {
  communicator.barrier();  // Rank 0 has saved the file.
  std::unique_ptr<ParentModel> parent;
  bool has_failed = false;
  try {
    const ModelFile file(best);
    parent = ParentModel::load(file, data, model.backend());
    if (!parent) {
      load_parameters(file.archive(), "", model.parameters(), model.parameters().values());
      model.parameters().values_changed();
    }
  } catch (const InputError& error) {
    log::warning("The report has no final scores. {}", error.what());
    has_failed = true;
  }
  if (holds_for_any_worker(communicator, has_failed)) return {};
  return translate_and_score(parent ? dynamic_cast<TranslationModel&>(*parent->model) : model,
                             parent ? parent->data : data, decoding, communicator, stop);
}

}  // namespace onmt
