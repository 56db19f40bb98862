#include "onmt/train/train.h"

#include <mutex>

#include "onmt/base/log.h"
#include "onmt/base/machine.h"
#include "onmt/checks/fast_paths.h"
#include "onmt/parallel/launcher.h"
#include "onmt/parallel/workers.h"
#include "onmt/train/first_model.h"
#include "onmt/train/memory_plan.h"
#include "onmt/train/start_check.h"
#include "onmt/train/trainer.h"
#include "onmt/train/validator.h"

namespace onmt {
namespace {

// What all of a process's workers share.
struct Job {
  const TrainOptions& options;
  const StopRequest& stop_request;
  const Corpora& data;
  const RunNames& names;
  const Start& start;
  LiveReport& report;
};

using Scores = std::map<std::string, double>;

struct RunResult {
  std::optional<StopCause> stop;  // Nothing if the run is done.
  std::string reason;
  TrainingState state;
  Index skipped_updates = 0;
};

// One worker's run: the memory plan, training with any rollbacks, and the summary.
class Run {
 public:
  Run(const Job& job, Backend& backend, Communicator& communicator)
      : job_(job),
        backend_(backend),
        communicator_(communicator),
        start_(job.start),
        files_(job.names, start_, job.data.first().fingerprint(),
               communicator.is_leader() && !job.options.dry_run && job.options.replay_update == 0,
               job.report) {}

  std::optional<StopCause> operator()() {
    check_workers_match(communicator_, start_, job_.data, backend_);
    describe_start(start_, job_.data);
    if (start_.options.recipe.traits.sampled_gradient > 0 && backend_.mode().uses_bf16_layers)
      log::info(
          "-sampled_gradient is not used, since tensor cores compute the exact gradient faster");
    plan_ = plan_memory(backend_, start_, job_.data, communicator_.place());
    plan_.log(backend_.description());
    if (job_.options.dry_run) return std::nullopt;

    try {
      return train_with_rollbacks();
    } catch (const std::exception& error) {
      if (files_.report() != nullptr) files_.report()->end("failed", error.what(), std::nullopt);
      throw;
    }
  }

 private:
  std::optional<StopCause> train_with_rollbacks() {
    while (true) {
      try {
        const std::unique_ptr<Model> model = make_model(backend_, communicator_, start_);
        const std::optional<RunResult> result = train(*model);
        if (!result) return std::nullopt;
        conclude(*result, result->stop ? Scores{} : score_best(*model));
        return result->stop;
      } catch (const Diverged& divergence) {
        roll_back(divergence);
      }
    }
  }

  // Returns nothing with -replay_update. The trainer's memory is free again when it returns.
  std::optional<RunResult> train(Model& model) {
    Trainer trainer(start_, job_.data, model, plan_.limits, communicator_, files_,
                    job_.stop_request);
    log::info("Training {} parameters on {}{}", model.parameters().weight_count(),
              backend_.description(),
              communicator_.size() > 1 ? fmt::format(", as one of {} workers", communicator_.size())
                                       : "");
    if (job_.options.replay_update > 0) {
      trainer.replay(job_.options.replay_update);
      return std::nullopt;
    }
    if (const auto reason = trainer.reason_to_end()) {
      if (start_.has_new_data)
        throw InputError("The data has changed, but {}. Change that option to train on it.",
                         *reason);
      log::info("There is nothing left to train: {}. Change that option to train on.", *reason);
    }

    try {
      const std::optional<StopCause> stop = trainer.run();
      const std::string reason =
          stop ? fmt::format("{} stops it, and -auto_resume carries it on", name_of(*stop))
               : *trainer.reason_to_end();
      return RunResult{stop, reason, trainer.state(), trainer.skipped_updates()};
    } catch (const std::exception& error) {
      summarize_failure({std::nullopt, error.what(), trainer.state(), trainer.skipped_updates()});
      throw;
    }
  }

  Scores score_best(Model& model) const {
    auto* translation_model = dynamic_cast<TranslationModel*>(&model);
    if (translation_model == nullptr || !start_.options.report.html_report) return {};
    return final_scores(*translation_model, job_.names.best(), job_.data.first(),
                        start_.options.decoding, communicator_, job_.stop_request);
  }

  void conclude(const RunResult& result, const Scores& scores) const {
    const std::string status = !result.stop                           ? "finished"
                               : result.stop == StopCause::time_limit ? "time_limit"
                                                                      : "interrupted";
    summarize(result, status, scores);
    if (LiveReport* report = files_.report()) {
      if (!scores.empty()) report->set_final_scores(scores);
      report->end(status, result.reason, result.state.updates);
    }
    log::info("Training ends after {} updates: {}", result.state.updates, result.reason);
    if (files_.best_score())
      log::info("The best model is '{}', with validation {} {:.2f}", job_.names.best(),
                start_.options.recipe.validation.metric_name(), *files_.best_score());
  }

  void summarize(const RunResult& result, const std::string& status, const Scores& scores) const {
    if (!files_.is_writer() || !files_.owns_prefix()) return;
    write_summary({.status = status,
                   .reason = result.reason,
                   .updates = result.state.updates,
                   .epochs = result.state.position.epoch - 1,
                   .skipped_updates = result.skipped_updates,
                   .workers = communicator_.size(),
                   .device = backend_.description(),
                   .validation_metric = std::string(start_.options.recipe.validation.metric_name()),
                   .best_score = files_.best_score(),
                   .best_model = job_.names.best(),
                   .final_scores = scores,
                   .seconds = job_.stop_request.seconds(),
                   .planned_bytes = plan_.total(),
                   .peak_host_bytes = peak_resident_memory()},
                  job_.names.summary());
  }

  void summarize_failure(const RunResult& result) const try {
    summarize(result, "failed", {});
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }

  void roll_back(const Diverged& divergence) {
    const Index rollbacks = start_.state.rollbacks + 1;
    files_.wait();
    if (rollbacks > job_.options.max_rollbacks)
      throw Error(
          "{} These weights were not saved, and earlier files are whole. Lower -learning_rate or "
          "-max_grad_norm, or let -max_rollbacks {} do it.",
          divergence.what(), rollbacks + 2);
    log::warning("{} Rolling back, at half the rate ({} of -max_rollbacks {}).", divergence.what(),
                 rollbacks, job_.options.max_rollbacks);
    communicator_.barrier();  // Rank 0's last save is on the disk.

    start_ =
        files_.owns_prefix() ? at_latest_checkpoint(job_.start, job_.data, job_.names) : job_.start;
    for (; start_.state.rollbacks < rollbacks; ++start_.state.rollbacks)
      start_.state.schedule.factor /= 2;
    check_workers_match(communicator_, start_, job_.data, backend_);
  }

  const Job& job_;
  Backend& backend_;
  Communicator& communicator_;
  Start start_;
  RunFiles files_;
  MemoryPlan plan_;
};

// Registers the files that workers open on their own threads, which the FileGuard does not cover.
void guard_files_of_workers(const TrainOptions& options) {
  for (const std::string& vectors : {options.pre_word_vecs_enc, options.pre_word_vecs_dec})
    FileGuard::add_input(vectors);
  if (!options.report.metrics_file.empty()) AppendFile::announce(options.report.metrics_file);
}

}  // namespace

void train(const TrainOptions& options, const Settings& given) {
  if (options.auto_resume && options.overwrite)
    throw InputError(
        "-auto_resume continues an earlier run, and -overwrite replaces it. Keep one of them.");
  set_launched_rank_logging();
  const StopRequest stop_request(options.time_limit);
  Corpora data(options.data);
  const RunNames names(options.save_model, options.data.front());
  names.reserve();
  LiveReport report(names.report());
  const Start start = find_start(options, given, data, names, stop_request.time_limit());
  guard_files_of_workers(options);

  const Job job{options, stop_request, data, names, start, report};
  std::mutex mutex;
  std::optional<StopCause> stop;  // The same for all workers.
  DeviceOptions device = start.options.device;
  device.trains_rnn = start.options.architecture.has_rnn();
  device.searches = start.options.architecture.translates();
  run_workers(
      {device, min_device_bytes(start), options.worker_timeout},
      [&](Backend& backend) {
        checks::drop_unfit_persistent_rnn(backend, start.options.architecture);
      },
      [&](Backend& backend, Communicator& communicator) {
        const std::optional<StopCause> own = Run(job, backend, communicator)();
        const std::lock_guard lock(mutex);
        stop = own;
      });
  if (stop && stop != StopCause::time_limit)
    throw Interrupted(signal_of(*stop), fmt::format("Stopped by {}, after saving '{}'.",
                                                    name_of(*stop), names.checkpoint()));
}

}  // namespace onmt
