#include "onmt/train/optimizer.h"

#include <cmath>
#include <set>

#include "onmt/base/in_words.h"
#include "onmt/models/parameter_io.h"
#include "onmt/tensor/update_rules.h"
#include "onmt/train/muon.h"

namespace onmt {
namespace {

using optimizers::Traits;
using optimizers::traits_of;

constexpr const char* kMeanPrefix = "training.mean.";
constexpr const char* kVariancePrefix = "training.variance.";

// Lists the optimisers that pass `test`, by flag or by name: "adam, adamw or nadam".
std::string optimizers_that(const std::function<bool(const Traits&)>& test,
                            const char* Traits::* word, std::string_view conjunction) {
  std::vector<std::string> words;
  for (const Traits& traits : optimizers::kAll)
    if (test(traits)) words.emplace_back(traits.*word);
  return in_words(words, conjunction);
}

}  // namespace

void OptimizerOptions::describe(OptionSet& v) {
  const auto needs = [this](Option& option, bool Traits::* reads_it) {
    option.needs("-optim " + optimizers_that(reads_it, &Traits::flag, "or"),
                 [=, this] { return traits_of(optim).*reads_it; });
  };
  Choices<UpdateRule> rules;
  for (const Traits& traits : optimizers::kAll)
    rules.emplace_back(traits.flag, UpdateRule(rules.size()));

  v.group("Optimisation");
  v("optim", optim, "The optimiser.", rules);
  v("max_grad_norm", max_grad_norm, "Clip the gradient to this norm; 0 turns clipping off.",
    at_least(0));
  needs(v("adam_beta1", adam_beta1, "Decay of Adam's mean.", fraction()), &Traits::reads_betas);
  needs(v("adam_beta2", adam_beta2, "Decay of Adam's variance.", fraction()), &Traits::reads_betas);
  needs(v("rho", rho, "Decay of the averages of Adadelta and RMSProp.", fraction()),
        &Traits::reads_rho);
  needs(v("weight_decay", weight_decay,
          "AdamW and Muon shrink the weights by this, times the rate.", at_least(0)),
        &Traits::reads_weight_decay);
  v("lazy_embeddings", lazy_embeddings,
    "Update the embeddings and moments of only the words that occur in the update's batches.")
      .needs(
          "an -optim other than " + optimizers_that(&Traits::ignores_zeros, &Traits::flag, "and"),
          [this] { return !traits_of(optim).ignores_zeros; });
}

std::string_view OptimizerOptions::name() const { return traits_of(optim).name; }

double OptimizerOptions::default_rate() const { return traits_of(optim).default_rate; }

Index OptimizerOptions::moments() const {
  return int(traits_of(optim).keeps_mean) + int(traits_of(optim).keeps_variance);
}

std::string default_rates_in_words() {
  constexpr double kUsual = Traits{}.default_rate;
  std::set<double> named = {kUsual};
  std::string text;
  for (const Traits& traits : optimizers::kAll) {
    const auto has_its_rate = [&](const Traits& other) {
      return other.default_rate == traits.default_rate;
    };
    if (named.insert(traits.default_rate).second)
      text += fmt::format("{} for {}, ", traits.default_rate,
                          optimizers_that(has_its_rate, &Traits::name, "and"));
  }
  return fmt::format("{}and otherwise {}", text, kUsual);
}

Optimizer::Optimizer(ParameterStore& store, const OptimizerOptions& options)
    : store_(store), options_(options), scratch_(store.backend(), Context::Mode::inference) {
  if (traits_of(options.optim).keeps_mean) mean_ = store.zeros_like_trained_values();
  if (traits_of(options.optim).keeps_variance) variance_ = store.zeros_like_trained_values();
  // On GPUs, an allocation during another worker's all-reduce could deadlock.
  if (options.optim == optimizers::kMuon) scratch_.reserve(muon_footprint(store));
}

void Optimizer::update(const Step& step) {
  const Traits& traits = traits_of(options_.optim);
  const auto correction = [&](double beta) {
    return float(1 / (1 - std::pow(beta, double(step.number))));
  };
  const UpdateSettings settings{
      .rule = options_.optim,
      .rate = float(step.rate),
      .gradient_scale = float(step.gradient_scale),
      .max_norm = float(options_.max_grad_norm),
      .beta1 = float(options_.adam_beta1),
      .beta2 = float(traits.reads_rho ? options_.rho : options_.adam_beta2),
      .epsilon = traits.epsilon,
      .correction1 = correction(options_.adam_beta1),
      .correction2 = correction(options_.adam_beta2),
      .weight_decay = float(options_.weight_decay),
      .is_lazy = options_.lazy_embeddings || traits.ignores_zeros};
  Backend& backend = store_.backend();
  std::vector<ParameterStore::Segment> segments = store_.segments();
  std::erase_if(segments, [](const auto& segment) { return segment.frozen_cols == segment.cols; });
  for (const auto& segment : segments) backend.sum_squares({segment.gradient, step.squared_norm});
  if (options_.optim == optimizers::kMuon) {
    // The dense parameters go one by one, and only the tables as segments.
    std::erase_if(segments, [](const auto& segment) { return !segment.is_table; });
    for (const Parameter& p : store_.parameters()) {
      if (p.kind() == Parameter::Kind::table || p.is_frozen()) continue;
      const Update one{settings, step.squared_norm, step.loss_scale,     p.value(), p.grad(),
                       {},       p.part_of(mean_),  p.part_of(variance_)};
      is_hidden_matrix(p) ? muon_update(scratch_, one) : backend.update(one);
    }
  }
  for (const auto& segment : segments)
    backend.update({.settings = settings,
                    .squared_norm = step.squared_norm,
                    .loss_scale = step.loss_scale,
                    .values = segment.learning(segment.part_of(store_.values())),
                    .gradient = segment.learning(segment.gradient),
                    .gradient_rows = segment.gradient_rows,
                    .mean = segment.learning(segment.part_of(mean_)),
                    .variance = segment.learning(segment.part_of(variance_))});
  store_.trained_values_changed();
}

void Optimizer::store(ArchiveWriter& archive) const {
  store_parameters(archive, kMeanPrefix, store_, mean_);
  store_parameters(archive, kVariancePrefix, store_, variance_);
}

// A parameter that was frozen until now has no stored moments, and starts from zeros.
void Optimizer::load(const Archive& archive) {
  for (const auto& [prefix, moments] :
       {std::pair{kMeanPrefix, &mean_}, {kVariancePrefix, &variance_}})
    for (const Parameter& p : store_.parameters())
      if (p.part_of(*moments) && archive.contains(prefix + p.name()))
        load_parameter(archive, prefix + p.name(), store_.backend(), p.part_of(*moments));
}

}  // namespace onmt
