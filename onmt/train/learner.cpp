#include "onmt/train/learner.h"

#include <cmath>

#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

constexpr const char* kWeightsPrefix = "training.weights.";

// An update's totals: the columns of the loss, then the gradient's squared norm.
constexpr Index kSquaredNorm = SoftmaxLoss::kColumns;
constexpr Index kTotals = kSquaredNorm + 1;

}  // namespace

Learner::Learner(TranslationModel& model, const Recipe& recipe, Index most_tokens)
    : model_(model),
      ctx_(model.backend(), Context::Mode::training),
      optimizer_(model.parameters(), recipe.optimizer),
      average_(model.parameters(), recipe.average),
      totals_(Buffer::of_zeros(model.backend(), kTotals)) {
  model.parameters().allocate_gradients(most_tokens);
}

UpdateResult Learner::update(std::span<const Batch> batches, Index number, double rate) {
  Backend& backend = model_.backend();
  const Tensor totals{totals_.data<float>(), 1, kTotals};
  clear(backend, totals);

  Batch all;
  for (const Batch& batch : batches) all.insert(all.end(), batch.begin(), batch.end());
  model_.expect(all);
  for (const Batch& batch : batches) {
    ctx_.reset(Context::Mode::training);
    const Tensor losses = model_.loss(ctx_, model_.prepare(ctx_, batch));
    ctx_.backward();
    backend.sum_rows({losses, totals.columns(0, SoftmaxLoss::kColumns)});
  }
  optimizer_.update({.number = number,
                     .rate = rate,
                     .gradient_scale = 1.0 / double(all.size()),
                     .squared_norm = totals.columns(kSquaredNorm, 1)});
  average_.after_update(number);

  const std::vector<float> found = download(backend, totals);
  UpdateResult result{.negative_log_likelihood = found[SoftmaxLoss::kNegativeLogLikelihood],
                      .was_applied = std::isfinite(found[kSquaredNorm])};
  for (const TokenPair& pair : all) {
    result.source_tokens += std::ssize(pair.source);
    result.target_tokens += std::ssize(pair.target) + 1;
  }
  return result;
}

void Learner::store(ArchiveWriter& archive) const {
  const ParameterStore& store = model_.parameters();
  optimizer_.store(archive);
  if (average_.is_on()) store_parameters(archive, kWeightsPrefix, store, store.values());
}

void Learner::load(const Archive& archive) {
  ParameterStore& store = model_.parameters();
  optimizer_.load(archive);
  if (!archive.contains(kWeightsPrefix + store.parameters().front().name())) return;
  load_parameters(archive, kWeightsPrefix, store, store.values());
  store.values_changed();
}

}  // namespace onmt
