#include "onmt/train/learner.h"

#include <cmath>

#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

constexpr const char* kWeightsPrefix = "training.weights.";
constexpr Index kMostQueued = 16;

// An update's totals: the columns of the loss, then the gradient's squared norm.
constexpr Index kSquaredNorm = SoftmaxLoss::kColumns;
constexpr Index kTotals = kSquaredNorm + 1;

}  // namespace

Learner::Learner(TranslationModel& model, const Recipe& recipe, Index most_tokens)
    : model_(model),
      ctx_(model.backend(), Context::Mode::training),
      steps_(model.backend()),
      loss_scale_(model.backend()),
      optimizer_(model.parameters(), recipe.optimizer),
      average_(model.parameters(), recipe.average),
      totals_(Buffer::of_zeros(model.backend(), (kMostQueued + 1) * kTotals)) {
  model.parameters().allocate_gradients(most_tokens);
}

// A row for each queued update. The last is for the current one, since recorded steps need a
// fixed place.
Tensor Learner::totals() const { return {totals_.data<float>(), kMostQueued + 1, kTotals}; }

void Learner::update(std::span<const Batch> batches, Index number, double rate) {
  require(std::ssize(queued_) < kMostQueued, "too many updates are queued");
  Backend& backend = model_.backend();
  const Tensor current = totals().slice(kMostQueued, 1);
  const Tensor squared_norm = current.columns(kSquaredNorm, 1);
  clear(backend, current);

  Batch all;
  for (const Batch& batch : batches) all.insert(all.end(), batch.begin(), batch.end());
  model_.expect(all);
  for (const Batch& pairs : batches) {
    ctx_.reset(Context::Mode::training);
    const PairBatch batch = model_.prepare(ctx_, pairs);
    steps_.run(batch, [&] {
      const Tensor losses = model_.loss(ctx_, batch, loss_scale_.factor());
      ctx_.backward();
      backend.sum_rows({losses, current.columns(0, SoftmaxLoss::kColumns)});
    });
  }
  optimizer_.update({.number = number,
                     .rate = rate,
                     .gradient_scale = 1.0 / double(all.size()),
                     .loss_scale = loss_scale_.factor(),
                     .squared_norm = squared_norm});
  loss_scale_.adapt(squared_norm);
  average_.after_update(number);

  backend.move_rows({.from = current, .to = totals().slice(std::ssize(queued_), 1)});
  UpdateResult& result = queued_.emplace_back();
  for (const TokenPair& pair : all) {
    result.source_tokens += std::ssize(pair.source);
    result.target_tokens += std::ssize(pair.target) + 1;
  }
}

bool Learner::is_full() const {
  return std::ssize(queued_) >= (model_.backend().mode().is_asynchronous ? kMostQueued : 1);
}

std::vector<UpdateResult> Learner::collect() {
  const HostCopy found(model_.backend(), totals().slice(0, std::ssize(queued_)));
  for (Index i = 0; i < found.rows; ++i) {
    queued_[i].negative_log_likelihood = found(i, SoftmaxLoss::kNegativeLogLikelihood);
    queued_[i].was_applied = std::isfinite(found(i, kSquaredNorm));
  }
  return std::exchange(queued_, {});
}

void Learner::store(ArchiveWriter& archive) const {
  const ParameterStore& store = model_.parameters();
  optimizer_.store(archive);
  loss_scale_.store(archive);
  if (average_.is_on()) store_parameters(archive, kWeightsPrefix, store, store.values());
}

void Learner::load(const Archive& archive) {
  ParameterStore& store = model_.parameters();
  optimizer_.load(archive);
  loss_scale_.load(archive);
  if (!archive.contains(kWeightsPrefix + store.parameters().front().name())) return;
  load_parameters(archive, kWeightsPrefix, store, store.values());
  store.values_changed();
}

}  // namespace onmt
