#include "onmt/train/optimizer.h"

#include <cmath>

#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

constexpr float kAdamEpsilon = 1e-8F;
constexpr const char* kMeanPrefix = "training.mean.";
constexpr const char* kVariancePrefix = "training.variance.";

}  // namespace

void OptimizerOptions::describe(OptionSet& v) {
  const auto is_adam = [this] { return optim == UpdateRule::adam; };
  v.group("Optimisation");
  v("optim", optim, "The optimiser.",
    Choices<UpdateRule>{{"sgd", UpdateRule::sgd}, {"adam", UpdateRule::adam}})
      .common();
  v("max_grad_norm", max_grad_norm, "Scale larger gradients down to this norm; 0 does not.",
    at_least(0));
  v("adam_beta1", adam_beta1, "Decay of Adam's mean.", fraction()).needs("-optim adam", is_adam);
  v("adam_beta2", adam_beta2, "Decay of Adam's variance.", fraction())
      .needs("-optim adam", is_adam);
}

Optimizer::Optimizer(ParameterStore& store, const OptimizerOptions& options)
    : store_(store), options_(options) {
  if (options.optim != UpdateRule::adam) return;
  mean_ = store.zeros_like_values();
  variance_ = store.zeros_like_values();
}

void Optimizer::update(const Step& step) {
  const auto correction = [&](double beta) {
    return float(1 / (1 - std::pow(beta, double(step.number))));
  };
  const UpdateSettings settings{.rule = options_.optim,
                                .rate = float(step.rate),
                                .gradient_scale = float(step.gradient_scale),
                                .max_norm = float(options_.max_grad_norm),
                                .beta1 = float(options_.adam_beta1),
                                .beta2 = float(options_.adam_beta2),
                                .epsilon = kAdamEpsilon,
                                .correction1 = correction(options_.adam_beta1),
                                .correction2 = correction(options_.adam_beta2)};
  Backend& backend = store_.backend();
  const std::vector<ParameterStore::Segment> segments = store_.segments();
  for (const auto& segment : segments) backend.sum_squares({segment.gradient, step.squared_norm});
  for (const auto& segment : segments)
    backend.update({.settings = settings,
                    .squared_norm = step.squared_norm,
                    .loss_scale = step.loss_scale,
                    .values = segment.part_of(store_.values()),
                    .gradient = segment.gradient,
                    .gradient_rows = segment.gradient_rows,
                    .mean = segment.part_of(mean_),
                    .variance = segment.part_of(variance_)});
  store_.values_changed();
}

void Optimizer::store(ArchiveWriter& archive) const {
  if (options_.optim != UpdateRule::adam) return;
  store_parameters(archive, kMeanPrefix, store_, mean_);
  store_parameters(archive, kVariancePrefix, store_, variance_);
}

void Optimizer::load(const Archive& archive) {
  if (options_.optim != UpdateRule::adam) return;
  load_parameters(archive, kMeanPrefix, store_, mean_);
  load_parameters(archive, kVariancePrefix, store_, variance_);
}

}  // namespace onmt
