#include "onmt/train/trainer.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/models/model_output.h"
#include "onmt/models/parameter_io.h"
#include "onmt/report/formatting.h"
#include "onmt/train/fault_search.h"
#include "onmt/train/recipe_choice.h"
#include "onmt/train/report_content.h"

namespace onmt {

Trainer::Trainer(const Start& start, const Corpora& data, Model& model, const StepLimits& limits,
                 Communicator& communicator, RunFiles& files, const StopRequest& stop_request)
    : data_(data),
      communicator_(communicator),
      files_(files),
      stop_request_(stop_request),
      options_(start.options),
      start_(start),
      recipe_(options_.recipe),
      model_(model),
      state_(start.state),
      cursor_(data_, recipe_.loader, recipe_.seed, recipe_.accum_count * communicator_.size(),
              state_.position),
      schedule_(recipe_.schedule, recipe_.optimizer.default_rate(), last_update()),
      train_step_(model, recipe_, limits, communicator_),
      guard_(model, train_step_, communicator_.is_leader()),
      validator_(model, data_.first(), recipe_.validation, recipe_.loader.batching,
                 options_.decoding, communicator_),
      metrics_(files_.is_writer() ? options_.report : ReportOptions{}, state_.updates + 1,
               files_.report()),
      progress_(recipe_.optimizer.name(), recipe_.report_every, metrics_),
      saved_update_(options_.continues && files_.names().is_checkpoint(options_.train_from)
                        ? state_.updates
                        : -1) {
  if (options_.continues) {
    train_step_.load(start.model_file->archive());
    start.model_file->archive().check_unchanged();
  }
  if (const auto& quotas = cursor_.windows().quotas(); quotas.size() > 1)
    for (std::size_t i = 0; i < quotas.size(); ++i)
      log::info("An epoch takes {} pairs from '{}', which has {}", quotas[i], data_.all()[i].path(),
                data_.all()[i].train_size());
  if (last_update() > 0 && recipe_.schedule.warmup_steps > last_update())
    log::warning("The run ends after {} updates, before -warmup_steps {} have ended.",
                 last_update(), recipe_.schedule.warmup_steps);
}

TrainingState Trainer::state() const {
  TrainingState state = state_;
  state.position = cursor_.position();
  return state;
}

std::optional<StopCause> Trainer::run() {
  score_earlier_best();
  begin_report();
  if (!reason_to_end()) {
    const Index epochs =
        std::max<Index>(last_update() - state_.updates, 0) / cursor_.updates_per_epoch();
    files_.check_space(model_archive().data_bytes(), checkpoint_archive().data_bytes(),
                       recipe_.save_every_epochs > 0 ? epochs / recipe_.save_every_epochs : 0);
  }
  if (start_.fine_tunes()) validate_start();
  if (start_.fits_time_limit)
    time_fit_.emplace(stop_request_, valid_target_tokens(data_.first()),
                      options_.report.html_report && options_.architecture.translates());
  since_first_update_ = {};
  while (!reason_to_end() && !stop_) advance();
  if (reason_to_end()) stop_.reset();
  // After a signal there may be only seconds left.
  close(!stop_ || stop_ == StopCause::time_limit);
  data_.check_integrity(/*waits=*/!stop_);
  return stop_;
}

void Trainer::replay(Index update) {
  if (start_.fine_tunes()) validate_start();
  while (state_.updates + 1 < update && !reason_to_end() && !stop_) advance();
  collect();
  if (state_.updates + 1 != update)
    throw InputError(
        "This run stops at update {}, so it has no update {}. Give the options of the run that "
        "failed.",
        state_.updates, update);
  if (communicator_.is_leader()) replay_on_cpu(model_, recipe_.traits, train_step_, cursor_.next());
}

// The update that -end_epoch or -train_steps makes the last, or 0.
Index Trainer::last_update() const {
  if (recipe_.last_epoch() == 0) return recipe_.train_steps;
  const Index by_epochs =
      state_.updates + cursor_.updates_left() +
      (recipe_.last_epoch() - cursor_.position().epoch) * cursor_.updates_per_epoch();
  return recipe_.train_steps > 0 ? std::min(by_epochs, recipe_.train_steps) : by_epochs;
}

std::optional<std::string> Trainer::reason_to_end() const {
  const Index patience = recipe_.validation.early_stopping;
  if (recipe_.last_epoch() > 0 && cursor_.position().epoch > recipe_.last_epoch())
    return fmt::format("-end_epoch {} is reached", recipe_.last_epoch());
  if (recipe_.train_steps > 0 && state_.updates >= recipe_.train_steps)
    return time_fit_ ? "the run has filled its -time_limit"
                     : fmt::format("-train_steps {} is reached", recipe_.train_steps);
  if (patience > 0 && state_.validations_since_best >= patience)
    return fmt::format("-early_stopping {} validations brought no new best", patience);
  if (schedule_.is_below_minimum(state_.updates + 1, state_.schedule))
    return "the rate is below -min_learning_rate";
  return std::nullopt;
}

void Trainer::begin_report() {
  if (files_.report() == nullptr) return;
  RunSetup setup = setup_of(options_, model_, data_.first(), communicator_.size());
  setup.last_update = last_update();
  std::optional<BestModel> best;
  if (files_.best_score()) best = {files_.names().best(), *files_.best_score()};
  files_.report()->begin(std::move(setup), state_.updates, cursor_.position().epoch, best,
                         /*waits_for_save=*/!files_.owns_prefix());
}

void Trainer::report_if_best(double score) {
  if (files_.report() == nullptr || !files_.would_be_best(score)) return;
  BestModel best{files_.names().best(), score, state_.updates, cursor_.position().epoch};
  train_step_.average().with_averaged_weights([&] {
    best.samples = take_samples(train_step_.context(), model_, data_.first(), options_.decoding);
  });
  files_.report()->set_best(std::move(best));
}

double Trainer::validate_parent(const ParentModel& parent) {
  return parent.validate(data_.first(), options_, train_step_.context(),
                         train_step_.limits().part_tokens, communicator_);
}

// A best model that was chosen by another metric, or on other data, gets a score to be beaten.
void Trainer::score_earlier_best() {
  const std::optional<ModelFile>& best = files_.unscored_best();
  if (!best) return;
  double score = 0;
  if (const auto parent = ParentModel::load(*best, data_.first(), model_.backend())) {
    score = validate_parent(*parent);
  } else {
    ParameterStore& store = model_.parameters();
    Buffer weights = store.zeros_like_values();
    load_parameters(best->archive(), "", store, weights);
    store.swap_values(weights);
    score = validator_(train_step_.context(), train_step_.limits().part_tokens).score();
    store.swap_values(weights);
  }
  log::info("'{}' was chosen by another metric or on other data. Its validation {} is now {:.2f}",
            best->archive().path(), recipe_.validation.metric_name(), score);
  files_.set_best_score(score);
}

// The starting weights are the first best model, so fine-tuning cannot end with a worse one.
void Trainer::validate_start() {
  log::info("Validating the starting weights");
  if (const auto parent = ParentModel::load(*start_.model_file, data_.first(), model_.backend())) {
    const double score = validate_parent(*parent);
    log::info("With its own subwords, '{}' has validation {} {:.2f}", options_.train_from,
              recipe_.validation.metric_name(), score);
    files_.save_if_best(archive_of(*parent->model, parent->model->parameters().values()), score);
    if (LiveReport* report = files_.report(); report != nullptr && files_.best_score() == score)
      report->set_best({files_.names().best(), score});
  }
  const Validation found = validate();
  track_patience(found.score());
  if (!start_.scales_rate) return;
  const double share =
      fine_tuning_rate_factor(found.perplexity, model_.target_codec().vocabulary().size());
  state_.schedule.factor *= share;
  log::info("For data at this perplexity, the learning rate is {:.2g}",
            *recipe_.schedule.learning_rate * state_.schedule.factor);
}

void Trainer::fit_time_limit() {
  collect();
  recipe_.train_steps = 0;
  const Index fitting = state_.updates + time_fit_->updates_left(communicator_);
  if (fitting < last_update()) recipe_.train_steps = fitting;
  schedule_ = Schedule(recipe_.schedule, recipe_.optimizer.default_rate(), last_update());
}

// Logs once, when the speed is known. On a terminal the progress bar shows the time left too.
void Trainer::log_time_left() {
  constexpr double kSecondsToMeasure = 10;
  const double seconds = since_first_update_.seconds();
  if (has_logged_time_left_ || seconds < kSecondsToMeasure || last_update() == 0) return;
  has_logged_time_left_ = true;
  const Index left = last_update() - state_.updates;
  log::info("At the speed so far, the remaining {} updates take {}", left,
            as_duration(seconds / double(state_.updates - start_.state.updates) * double(left)));
}

void Trainer::advance() {
  data_.check_integrity(/*waits=*/false);
  update();
  files_.poll();
  data_.check_integrity(/*waits=*/false);
  if (time_fit_ && time_fit_->is_due()) fit_time_limit();
  if (queued_.empty()) log_time_left();
  if (cursor_.updates_left() == 0) return end_epoch();

  const auto is_due = [&](Index every) { return every > 0 && state_.updates % every == 0; };
  if (is_due(recipe_.validation.valid_steps)) track_patience(validate().score());
  if (!is_due(recipe_.save_every)) return;
  collect();
  if (!guard_.has_normal_loss())
    return;  // Weights that may be diverging must not replace good ones.
  files_.save_checkpoint(checkpoint_archive());
  saved_update_ = state_.updates;
}

void Trainer::update() {
  if (queued_.empty()) since_queueing_ = {};
  ++state_.updates;
  const double rate = schedule_.rate(state_.updates, state_.schedule);
  auto seconds_to_finish =
      longest_validation_ ? std::optional(*longest_validation_ + longest_wait_) : std::nullopt;
  GlobalBatch batches = cursor_.next();
  if (time_fit_) {
    // A fitted run ends by itself. The limit only stops a run whose first updates are too slow.
    seconds_to_finish = longest_wait_;
    Index tokens = 0;
    for (const Batch& batch : batches)
      for (const TokenPair& pair : batch) tokens += model_.predictions(pair);
    time_fit_->add_update(tokens);
  }
  train_step_.update(batches, state_.updates, rate, stop_request_.cause(seconds_to_finish));
  queued_.push_back({{.epoch = cursor_.position().epoch,
                      .iteration = cursor_.updates_per_epoch() - cursor_.updates_left(),
                      .iterations = cursor_.updates_per_epoch(),
                      .update = state_.updates,
                      .last_update = last_update(),
                      .rate = rate},
                     std::move(batches)});
  if (train_step_.is_full() || progress_.is_line_due(queued_.back().position)) collect();
}

void Trainer::collect() {
  if (queued_.empty()) return;
  const std::vector<UpdateResult> results = train_step_.collect();
  const std::vector<Queued> queued = std::exchange(queued_, {});
  const double seconds = since_queueing_.seconds();
  longest_wait_ = std::max(longest_wait_, seconds);
  for (std::size_t i = 0; i < results.size(); ++i) {
    progress_.add(results[i], seconds / double(results.size()), queued[i].position);
    guard_.inspect(results[i], queued[i].position.update, queued[i].batches);
    if (!stop_) stop_ = results[i].stop;
  }
}

void Trainer::end_epoch() {
  const Index epoch = cursor_.position().epoch;
  const double score = validate().score();
  track_patience(score);
  std::optional<double> gain;
  if (state_.last_epoch_score) gain = recipe_.validation.gain(score, *state_.last_epoch_score);
  schedule_.end_epoch(epoch, gain, state_.schedule);
  state_.last_epoch_score = score;
  cursor_.start_next_epoch();

  if (recipe_.save_every_epochs > 0 && epoch % recipe_.save_every_epochs == 0)
    files_.save_epoch(checkpoint_archive(), epoch, score);
  else
    files_.save_checkpoint(checkpoint_archive());
  saved_update_ = state_.updates;
}

Validation Trainer::validate() {
  collect();
  const Stopwatch pause;
  Validation found;
  train_step_.average().with_averaged_weights(
      [&] { found = validator_(train_step_.context(), train_step_.limits().part_tokens); });
  data_.check_integrity(/*waits=*/false);
  guard_.inspect_validation(found.perplexity, !state_.best_score);
  found.report(metrics_, cursor_.position().epoch, state_.updates);

  report_if_best(found.score());
  // Taking samples allocates, which on a GPU could deadlock with another worker's all-reduce.
  communicator_.barrier();
  files_.save_if_best(model_archive(), found.score());
  state_.validated_update = state_.updates;
  longest_validation_ = std::max(longest_validation_.value_or(0), pause.seconds());
  return found;
}

void Trainer::track_patience(double score) {
  if (!state_.best_score || recipe_.validation.gain(score, *state_.best_score) > 0) {
    state_.best_score = score;
    state_.validations_since_best = 0;
  } else {
    ++state_.validations_since_best;
  }
}

// This validation does not count against patience: an unbroken run would not have had it.
void Trainer::close(bool validates) {
  collect();
  validates = validates && (state_.validated_update != state_.updates || !files_.best_score());
  if (validates) validate();
  if (validates || saved_update_ != state_.updates) files_.save_checkpoint(checkpoint_archive());
  files_.wait();
  log::show_status("");
}

ArchiveWriter Trainer::archive_of(const Model& model, const Buffer& weights) const {
  ArchiveWriter archive = onmt::model_archive(model, weights, to_settings(options_.decoding));
  if (!start_.model_file) return archive;
  const Archive& parent = start_.model_file->archive();
  copy_origin(parent, archive);
  // Adapters fit the original model only if nothing else was ever trained.
  if (!model.architecture().has_adapters() && parent.has_metadata("origin.name"))
    archive.set_metadata("origin.retrained", "1");
  return archive;
}

ArchiveWriter Trainer::model_archive() {
  return archive_of(model_, train_step_.average().values());
}

ArchiveWriter Trainer::checkpoint_archive() {
  ArchiveWriter archive = model_archive();
  archive.set_metadata("recipe", to_yaml(to_settings(recipe_)));
  archive.set_metadata("state", to_yaml(to_settings(state())));
  archive.set_metadata("precision", name_of(model_.backend().mode().precision));
  if (!model_.backend().traits().shares_host_memory)
    archive.set_metadata("fast_paths", !start_.fast_paths.empty()
                                           ? start_.fast_paths
                                           : fast_paths_of(model_.backend().mode()) + " ");
  archive.set_metadata("data", data_.fingerprint());
  train_step_.store(archive);
  return archive;
}

}  // namespace onmt
