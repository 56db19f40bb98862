#include "onmt/train/train_step.h"

#include <cmath>

#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

constexpr const char* kWeightsPrefix = "training.weights.";
constexpr Index kMaxQueued = 16;

// The columns of an update's totals: the gradient's squared norm, the number of workers that want
// to stop for each cause, and the results of each loss. The totals are summed over the workers
// along with the gradients, so agreeing to stop costs no extra wait.
constexpr Index kSquaredNorm = 0;
constexpr Index kStops = kSquaredNorm + 1;
constexpr Index column_of_loss(Index loss, Index column = 0) {
  return kStops + kStopCauses + loss * SoftmaxLoss::kColumns + column;
}

}  // namespace

TrainStep::TrainStep(Model& model, const Recipe& recipe, const StepLimits& limits,
                     Communicator& communicator)
    : model_(model),
      loss_names_(model.loss_names()),
      limits_(limits),
      communicator_(communicator),
      exchange_(model, communicator),
      ctx_(model.backend(), Context::Mode::training),
      loss_scale_(model.backend()),
      optimizer_(model.parameters(), recipe.optimizer),
      average_(model.parameters(), recipe.average),
      totals_(Buffer::of_zeros(model.backend(),
                               (kMaxQueued + 1) * column_of_loss(std::ssize(loss_names_)))) {
  model.parameters().allocate_gradients(limits.table_rows);
  ctx_.reserve(limits.footprint);
}

// A row for each queued update. The last is for the current one, since recorded steps need a
// fixed place.
Floats TrainStep::totals() const {
  return {totals_.data<float>(), kMaxQueued + 1, column_of_loss(std::ssize(loss_names_))};
}

void TrainStep::update(const GlobalBatch& batches, Index number, double rate,
                       std::optional<StopCause> stop) {
  require(std::ssize(queued_) < kMaxQueued, "too many updates are queued");
  Backend& backend = model_.backend();
  const Floats current = totals().slice(kMaxQueued, 1);
  const Floats squared_norm = current.columns(kSquaredNorm, 1);
  std::vector<float> initial(current.cols);
  if (stop) initial.at(kStops + int(*stop)) = 1;
  upload(backend, current, initial);

  const Batch all = pairs_of(batches);
  model_.select_embedding_rows(all);
  add_gradients(batches, current);
  exchange_.finish(current);
  // Adding zero times each loss makes the norm NaN if a loss is not finite, which skips the update.
  for (Index i = 0; i < std::ssize(loss_names_); ++i)
    backend.blend({.from = current.columns(column_of_loss(i, SoftmaxLoss::kLoss), 1),
                   .to = squared_norm,
                   .share = 0});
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
    result.target_tokens += model_.predictions(pair);
  }
}

void TrainStep::add_gradients(const GlobalBatch& batches, Floats current) {
  std::vector<std::span<const TokenPair>> parts;
  for (Index b = 0; b < std::ssize(batches); ++b)
    if (communicator_.owns(b))
      for (const auto& part : split(batches[b], limits_.part_tokens)) parts.push_back(part);

  Backend& backend = model_.backend();
  ctx_.loss_scale = loss_scale_.factor();
  for (const std::span<const TokenPair>& part : parts) {
    // A CUDA graph cannot hold an all-reduce, so with graphs the buckets start after the step.
    if (&part == &parts.back() && !backend.mode().uses_graphs)
      ctx_.observers.on_final = [this](const Parameter& first) { exchange_.release(first); };
    ctx_.reset(Context::Mode::training);
    const PairBatch batch = model_.prepare(ctx_, part);
    run_or_replay(batch, [&] {
      const Losses losses = model_.losses(ctx_, batch);
      ctx_.backward();
      for (Index i = 0; i < std::ssize(losses); ++i)
        backend.sum_rows({losses[i], current.columns(column_of_loss(i), SoftmaxLoss::kColumns)});
    });
  }
  ctx_.observers.on_final = nullptr;
  ctx_.loss_scale = {};
}

// With -cuda_graphs, replays one graph per batch shape, since launching many small kernels takes
// longer than their work. For one shape, `step` must make the same calls on the same addresses.
void TrainStep::run_or_replay(const PairBatch& batch, FunctionRef<void()> step) {
  constexpr Index kMaxRecordings = 512;  // Each holds some of the device's memory.
  if (!model_.backend().mode().uses_graphs) return step();

  Index room = 0;  // Reallocating an embedding gradient invalidates earlier recordings.
  for (const Parameter& p : model_.parameters().parameters()) room += p.room_for_rows();
  const auto [entry, is_new] = recordings_.try_emplace({batch.shape(), room});
  std::unique_ptr<Recording>& recording = entry->second;
  // A shape's first step is not recorded, since it allocates memory and a recording must not.
  if (!is_new && !recording && recorded_ < kMaxRecordings) {
    recording = model_.backend().record(step);
    ++recorded_;
  }
  if (recording)
    recording->replay();
  else
    step();
}

bool TrainStep::is_full() const {
  return std::ssize(queued_) >= (model_.backend().traits().is_asynchronous ? kMaxQueued : 1);
}

std::vector<UpdateResult> TrainStep::collect() {
  const HostCopy found(model_.backend(), totals().slice(0, std::ssize(queued_)));
  for (Index i = 0; i < found.rows; ++i) {
    queued_[i].negative_log_likelihood =
        found(i, column_of_loss(0, SoftmaxLoss::kNegativeLogLikelihood));
    for (Index loss = 1; loss < std::ssize(loss_names_); ++loss)
      queued_[i].other_losses[loss_names_[loss]] =
          found(i, column_of_loss(loss, SoftmaxLoss::kLoss));
    queued_[i].was_applied = std::isfinite(found(i, kSquaredNorm));
    for (int cause = kStopCauses - 1; cause >= 0; --cause)
      if (found(i, kStops + cause) > 0) queued_[i].stop = StopCause(cause);
  }
  return std::exchange(queued_, {});
}

void TrainStep::store(ArchiveWriter& archive) const {
  const ParameterStore& store = model_.parameters();
  optimizer_.store(archive);
  loss_scale_.store(archive);
  if (average_.is_on()) store_parameters(archive, kWeightsPrefix, store, store.values());
}

void TrainStep::load(const Archive& archive) {
  ParameterStore& store = model_.parameters();
  optimizer_.load(archive);
  loss_scale_.load(archive);
  if (!archive.contains(kWeightsPrefix + store.parameters().front().name())) return;
  load_parameters(archive, kWeightsPrefix, store, store.values());
  store.values_changed();
}

}  // namespace onmt
