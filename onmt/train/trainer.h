#pragma once

#include <optional>
#include <string>

#include "onmt/train/checkpoint/run_files.h"
#include "onmt/train/nan_guard.h"
#include "onmt/train/parent_model.h"
#include "onmt/train/progress.h"
#include "onmt/train/time_fit.h"

namespace onmt {

// The training loop of one worker: updates, validation, saving and stopping. Every decision follows
// from numbers that all workers share, so all workers decide alike.
class Trainer {
 public:
  Trainer(const Start& start, const Corpora& data, Model& model, const StepLimits& limits,
          Communicator& communicator, RunFiles& files, const StopRequest& stop_request);

  // Trains until the run is done, then validates and saves. If asked to stop earlier, saves a
  // checkpoint and returns the cause. Throws Diverged.
  std::optional<StopCause> run();
  // Trains up to `update`, and runs that update on the CPU as well.
  void replay(Index update);

  std::optional<std::string> reason_to_end() const;
  TrainingState state() const;
  Index skipped_updates() const { return guard_.skipped(); }

 private:
  struct Queued {
    Progress::Position position;
    GlobalBatch batches;
  };

  Index last_update() const;
  void begin_report();
  void report_if_best(double score);
  double validate_parent(const ParentModel& parent);
  void score_earlier_best();
  void validate_start();
  void advance();
  void fit_time_limit();
  void log_time_left();
  void update();
  void collect();
  void end_epoch();
  Validation validate();
  void track_patience(double score);
  void close(bool validates);

  ArchiveWriter archive_of(const Model& model, const Buffer& weights) const;
  ArchiveWriter model_archive();
  ArchiveWriter checkpoint_archive();

  const Corpora& data_;
  Communicator& communicator_;
  RunFiles& files_;
  const StopRequest& stop_request_;
  const TrainOptions& options_;
  const Start& start_;
  Recipe recipe_;  // A run that is fitted to its time limit changes -train_steps.
  Model& model_;
  TrainingState state_;  // cursor_ holds the current position.
  BatchCursor cursor_;
  Schedule schedule_;
  TrainStep train_step_;
  NanGuard guard_;
  Validator validator_;
  MetricsLog metrics_;
  Progress progress_;

  std::vector<Queued> queued_;
  Stopwatch since_queueing_;
  Index saved_update_;
  double longest_wait_ = 0;                   // Seconds waited for queued updates.
  std::optional<double> longest_validation_;  // In seconds, with its saves.
  std::optional<StopCause> stop_;
  std::optional<TimeFit> time_fit_;
  Stopwatch since_first_update_;
  bool has_logged_time_left_ = false;
};

}  // namespace onmt
