#include "onmt/train/trainer.h"

#include <fmt/format.h>

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/random.h"

namespace onmt {
namespace {

constexpr Index kMostSkipsInARow = 10;
// Enough for the loss scale to fall from its highest to its lowest.
constexpr Index kMostScaledSkipsInARow = 30;

// Batches have the same lengths in every epoch, so one plan tells.
Index most_tokens_in_a_batch(const Corpus& corpus, const BatchPlan& plan) {
  Index most = 0;
  for (Index b = 0; b < plan.size(); ++b) {
    Index tokens = 0;
    for (const Index i : plan[b])
      tokens += std::ssize(corpus.source(i)) + std::ssize(corpus.target(i)) + 1;
    most = std::max(most, tokens);
  }
  return most;
}

}  // namespace

Trainer::Trainer(const TrainOptions& options, const Dataset& data, TranslationModel& model)
    : options_(options),
      recipe_(options.recipe),
      data_(data),
      model_(model),
      plan_(BatchPlan::shuffled(data.train(), recipe_.batching, recipe_.seed, state_.epoch)),
      schedule_(recipe_.schedule, recipe_.optimizer.default_rate(), last_update()),
      files_(options, data.fingerprint()),
      learner_(model, recipe_, recipe_.accum_count * most_tokens_in_a_batch(data.train(), plan_)),
      validator_(model, data, recipe_.validation, recipe_.batching, options.decoding),
      progress_(recipe_.optimizer.name(), recipe_.report_every) {}

void Trainer::resume(const ModelFile& checkpoint) {
  const Recipe before = with_settings(Recipe{}, checkpoint.settings("recipe"));
  state_ = with_settings(TrainingState{}, checkpoint.settings("state"));
  learner_.load(checkpoint.archive());

  const bool has_same_data = checkpoint.archive().metadata("data") == data_.fingerprint();
  const bool has_same_batches = has_same_data && before.seed == recipe_.seed &&
                                before.batching.max_batch_size == recipe_.batching.max_batch_size &&
                                before.batching.max_tokens == recipe_.batching.max_tokens;
  if (!has_same_batches && state_.batches_done > 0) {
    log::warning("The data, the seed or the batch size has changed, so epoch {} starts again.",
                 state_.epoch);
    state_.batches_done = 0;
  }
  // A new rate is meant to be the rate, not to be decayed as far as the old one was.
  if (before.schedule.learning_rate != recipe_.schedule.learning_rate) state_.schedule.factor = 1;
  if (!has_same_data ||
      before.validation.validation_metric != recipe_.validation.validation_metric) {
    state_.best_score = state_.last_epoch_score = std::nullopt;
    state_.validations_since_best = 0;
  }

  plan_epoch();
  schedule_ = Schedule(recipe_.schedule, recipe_.optimizer.default_rate(), last_update());
  log::info("Continuing '{}' in epoch {}, after {} updates", checkpoint.archive().path(),
            state_.epoch, state_.updates);
  if (const auto reason = reason_to_stop())
    log::warning("There is nothing left to train: {}. Change that option to train on.", *reason);
}

void Trainer::run() {
  if (last_update() > 0 && recipe_.schedule.warmup_steps > last_update())
    log::warning("The run ends after {} updates, before -warmup_steps {} do.", last_update(),
                 recipe_.schedule.warmup_steps);
  std::optional<std::string> reason;
  while (!(reason = reason_to_stop())) {
    update();
    after_update();
  }
  finish(*reason);
}

// The update that -end_epoch or -train_steps makes the last, or 0.
Index Trainer::last_update() const {
  if (recipe_.last_epoch() == 0) return recipe_.train_steps;
  const Index by_epochs = state_.updates +
                          ceil_div(plan_.size() - state_.batches_done, recipe_.accum_count) +
                          (recipe_.last_epoch() - state_.epoch) * updates_per_epoch();
  return recipe_.train_steps > 0 ? std::min(by_epochs, recipe_.train_steps) : by_epochs;
}

std::optional<std::string> Trainer::reason_to_stop() const {
  const Index patience = recipe_.validation.early_stopping;
  if (recipe_.last_epoch() > 0 && state_.epoch > recipe_.last_epoch())
    return fmt::format("-end_epoch {} is reached", recipe_.last_epoch());
  if (recipe_.train_steps > 0 && state_.updates >= recipe_.train_steps)
    return fmt::format("-train_steps {} is reached", recipe_.train_steps);
  if (patience > 0 && state_.validations_since_best >= patience)
    return fmt::format("-early_stopping {} validations brought no new best", patience);
  if (schedule_.is_below_minimum(state_.updates + 1, state_.schedule))
    return "the rate is below -min_learning_rate";
  return std::nullopt;
}

void Trainer::plan_epoch() {
  plan_ = BatchPlan::shuffled(data_.train(), recipe_.batching, recipe_.seed, state_.epoch);
}

std::vector<Batch> Trainer::next_batches() {
  const Corpus& corpus = data_.train();
  const std::uint64_t epoch_noise = Random(recipe_.seed, -state_.epoch).next();
  std::vector<Batch> batches(std::min(recipe_.accum_count, plan_.size() - state_.batches_done));
  for (Batch& batch : batches) {
    std::vector<Index> lines;
    for (const Index i : plan_[state_.batches_done++]) {
      batch.push_back({corpus.source(i), corpus.target(i), epoch_noise + i});
      lines.push_back(corpus.line(i));
    }
    log::debug("Batch of lines {}", fmt::join(lines, " "));
  }
  return batches;
}

void Trainer::update() {
  if (queued_.empty()) since_queueing_ = {};
  const double rate = schedule_.rate(++state_.updates, state_.schedule);
  learner_.update(next_batches(), state_.updates, rate);
  queued_.push_back({.epoch = state_.epoch,
                     .iteration = ceil_div(state_.batches_done, recipe_.accum_count),
                     .iterations = updates_per_epoch(),
                     .update = state_.updates,
                     .last_update = last_update(),
                     .rate = rate});
  if (learner_.is_full() || progress_.is_line_due(queued_.back())) collect();
}

void Trainer::collect() {
  const std::vector<UpdateResult> results = learner_.collect();
  const double seconds = since_queueing_.seconds();
  for (std::size_t i = 0; i < results.size(); ++i) {
    progress_.add(results[i], seconds / double(results.size()), queued_[i]);
    if (results[i].was_applied)
      skipped_in_a_row_ = 0;
    else
      note_skipped(queued_[i].update);
  }
  queued_.clear();
}

void Trainer::note_skipped(Index update) {
  const bool is_scaled = model_.backend().mode().precision == Precision::fp16;
  if (is_scaled)
    log::info("Update {} overflowed fp16 and was skipped; the loss scale is halved", update);
  else
    log::warning("Update {} was skipped: its gradient is not finite.", update);
  if (++skipped_in_a_row_ == (is_scaled ? kMostScaledSkipsInARow : kMostSkipsInARow))
    throw Error(
        "Training has diverged: {} gradients in a row were not finite. The saved files are whole. "
        "Lower -learning_rate or -max_grad_norm{}.",
        skipped_in_a_row_, is_scaled ? ", or use -precision bf16" : "");
}

void Trainer::after_update() {
  if (state_.batches_done >= plan_.size()) return end_epoch();
  const auto is_due = [&](Index every) { return every > 0 && state_.updates % every == 0; };
  if (is_due(recipe_.validation.valid_steps)) track_patience(validate());
  if (is_due(recipe_.save_every)) files_.save_checkpoint(checkpoint_archive());
}

void Trainer::end_epoch() {
  const Index epoch = state_.epoch;
  const double score = validate();
  track_patience(score);
  std::optional<double> gain;
  if (state_.last_epoch_score) gain = recipe_.validation.gain(score, *state_.last_epoch_score);
  schedule_.end_epoch(epoch, gain, state_.schedule);
  state_.last_epoch_score = score;
  state_.epoch = epoch + 1;
  state_.batches_done = 0;
  plan_epoch();

  if (recipe_.save_every_epochs > 0 && epoch % recipe_.save_every_epochs == 0)
    files_.save_epoch(checkpoint_archive(), epoch, score);
  else
    files_.save_checkpoint(checkpoint_archive());
}

double Trainer::validate() {
  collect();
  double score = 0;
  learner_.average().with_averaged_weights([&] { score = validator_(learner_.context()); });
  files_.save_if_best(model_archive(), score);
  state_.validated_update = state_.updates;
  return score;
}

void Trainer::track_patience(double score) {
  if (!state_.best_score || recipe_.validation.gain(score, *state_.best_score) > 0) {
    state_.best_score = score;
    state_.validations_since_best = 0;
  } else {
    ++state_.validations_since_best;
  }
}

// The closing validation does not count against patience: an unbroken run would not have had it.
void Trainer::finish(const std::string& reason) {
  const bool needs_validation = state_.validated_update != state_.updates || !files_.best_score();
  if (needs_validation) validate();
  if (needs_validation || state_.batches_done > 0) files_.save_checkpoint(checkpoint_archive());
  log::show_status("");
  log::info("Training ends after {} updates: {}", state_.updates, reason);
  log::info("The best model is '{}', with validation {} {:.2f}", files_.best_path(),
            recipe_.validation.metric_name(), *files_.best_score());
}

ArchiveWriter Trainer::model_archive() {
  return onmt::model_archive(model_, learner_.average().values(), to_settings(options_.decoding));
}

ArchiveWriter Trainer::checkpoint_archive() {
  collect();
  ArchiveWriter archive = model_archive();
  archive.set_metadata("recipe", to_yaml(to_settings(recipe_)));
  archive.set_metadata("state", to_yaml(to_settings(state_)));
  archive.set_metadata("data", data_.fingerprint());
  learner_.store(archive);
  return archive;
}

}  // namespace onmt
