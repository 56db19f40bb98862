#include "onmt/train/optimizer.h"

#include <array>
#include <cmath>

#include "onmt/models/parameter_io.h"
#include "onmt/tensor/update_rules.h"

namespace onmt {
namespace {

struct Rule {
  std::string_view flag;
  std::string_view name;
  double default_rate;
  float epsilon;
};

// In the order of UpdateRule.
constexpr std::array<Rule, kUpdateRules> kRules = {{
    {"sgd", "SGD", 1, 0},
    {"adagrad", "Adagrad", 0.1, 1e-10F},
    {"adadelta", "Adadelta", 1, 1e-6F},
    {"rmsprop", "RMSProp", 0.001, 1e-8F},
    {"adam", "Adam", 0.001, 1e-8F},
    {"adamw", "AdamW", 0.001, 1e-8F},
    {"nadam", "Nadam", 0.001, 1e-8F},
}};

constexpr const char* kMeanPrefix = "training.mean.";
constexpr const char* kVariancePrefix = "training.variance.";

bool uses_rho(UpdateRule rule) {
  return rule == UpdateRule::adadelta || rule == UpdateRule::rmsprop;
}

// A gradient of zero changes nothing in these, so being lazy is exact.
bool ignores_zeros(UpdateRule rule) {
  return rule == UpdateRule::sgd || rule == UpdateRule::adagrad;
}

}  // namespace

void OptimizerOptions::describe(OptionSet& v) {
  constexpr const char* kAdams = "-optim adam, adamw or nadam";
  const auto is_adam = [this] { return !ignores_zeros(optim) && !uses_rho(optim); };
  Choices<UpdateRule> rules;
  for (int i = 0; i < kUpdateRules; ++i) rules.emplace_back(kRules.at(i).flag, UpdateRule(i));

  v.group("Optimisation");
  v("optim", optim, "The optimiser.", rules).common();
  v("max_grad_norm", max_grad_norm, "Scale larger gradients down to this norm; 0 does not.",
    at_least(0));
  v("adam_beta1", adam_beta1, "Decay of Adam's mean.", fraction()).needs(kAdams, is_adam);
  v("adam_beta2", adam_beta2, "Decay of Adam's variance.", fraction()).needs(kAdams, is_adam);
  v("rho", rho, "Decay of the averages of Adadelta and RMSProp.", fraction())
      .needs("-optim adadelta or rmsprop", [this] { return uses_rho(optim); });
  v("weight_decay", weight_decay, "AdamW shrinks the weights by this, times the rate.", at_least(0))
      .needs("-optim adamw", [this] { return optim == UpdateRule::adamw; });
  v("lazy_embeddings", lazy_embeddings,
    "Leave the embeddings of words that an update does not use alone, moments and all.")
      .needs("an -optim other than sgd and adagrad", [this] { return !ignores_zeros(optim); });
}

std::string_view OptimizerOptions::name() const { return kRules.at(int(optim)).name; }

double OptimizerOptions::default_rate() const { return kRules.at(int(optim)).default_rate; }

Index OptimizerOptions::moments() const {
  return int(formulas::keeps_mean(optim)) + int(formulas::keeps_variance(optim));
}

Optimizer::Optimizer(ParameterStore& store, const OptimizerOptions& options)
    : store_(store), options_(options) {
  if (formulas::keeps_mean(options.optim)) mean_ = store.zeros_like_values();
  if (formulas::keeps_variance(options.optim)) variance_ = store.zeros_like_values();
}

void Optimizer::update(const Step& step) {
  const UpdateRule rule = options_.optim;
  const auto correction = [&](double beta) {
    return float(1 / (1 - std::pow(beta, double(step.number))));
  };
  const UpdateSettings settings{.rule = rule,
                                .rate = float(step.rate),
                                .gradient_scale = float(step.gradient_scale),
                                .max_norm = float(options_.max_grad_norm),
                                .beta1 = float(options_.adam_beta1),
                                .beta2 = float(uses_rho(rule) ? options_.rho : options_.adam_beta2),
                                .epsilon = kRules.at(int(rule)).epsilon,
                                .correction1 = correction(options_.adam_beta1),
                                .correction2 = correction(options_.adam_beta2),
                                .weight_decay = float(options_.weight_decay),
                                .is_lazy = options_.lazy_embeddings || ignores_zeros(rule)};
  Backend& backend = store_.backend();
  std::vector<ParameterStore::Segment> segments = store_.segments();
  std::erase_if(segments, [](const auto& segment) { return segment.frozen_cols == segment.cols; });
  for (const auto& segment : segments) backend.sum_squares({segment.gradient, step.squared_norm});
  for (const auto& segment : segments)
    backend.update({.settings = settings,
                    .squared_norm = step.squared_norm,
                    .loss_scale = step.loss_scale,
                    .values = segment.learning(segment.part_of(store_.values())),
                    .gradient = segment.learning(segment.gradient),
                    .gradient_rows = segment.gradient_rows,
                    .mean = segment.learning(segment.part_of(mean_)),
                    .variance = segment.learning(segment.part_of(variance_))});
  store_.values_changed();
}

void Optimizer::store(ArchiveWriter& archive) const {
  if (mean_.bytes() > 0) store_parameters(archive, kMeanPrefix, store_, mean_);
  if (variance_.bytes() > 0) store_parameters(archive, kVariancePrefix, store_, variance_);
}

void Optimizer::load(const Archive& archive) {
  if (mean_.bytes() > 0) load_parameters(archive, kMeanPrefix, store_, mean_);
  if (variance_.bytes() > 0) load_parameters(archive, kVariancePrefix, store_, variance_);
}

}  // namespace onmt
