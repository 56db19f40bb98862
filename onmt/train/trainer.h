#pragma once

#include <optional>
#include <string>

#include "onmt/train/learner.h"
#include "onmt/train/progress.h"
#include "onmt/train/run_files.h"
#include "onmt/train/training_state.h"

namespace onmt {

// The loop: updates, validation, saving, and knowing when to stop.
class Trainer {
 public:
  Trainer(const TrainOptions& options, const Dataset& data, TranslationModel& model);

  // Takes up the run that wrote `checkpoint`, whose model this trainer has.
  void resume(const ModelFile& checkpoint);
  // Always ends with a validation, a checkpoint and a best model.
  void run();

 private:
  Index updates_per_epoch() const { return ceil_div(plan_.size(), recipe_.accum_count); }
  Index last_update() const;
  std::optional<std::string> reason_to_stop() const;

  void plan_epoch();
  std::vector<Batch> next_batches();
  void update();
  void collect();
  void note_skipped(Index update);
  void after_update();
  void end_epoch();
  double validate();
  void track_patience(double score);
  void finish(const std::string& reason);

  ArchiveWriter model_archive();
  ArchiveWriter checkpoint_archive();

  const TrainOptions& options_;
  const Recipe& recipe_;
  const Dataset& data_;
  TranslationModel& model_;
  TrainingState state_;
  BatchPlan plan_;
  Schedule schedule_;
  RunFiles files_;
  Learner learner_;
  Validator validator_;
  Progress progress_;
  std::vector<Progress::Position> queued_;
  Stopwatch since_queueing_;
  Index skipped_in_a_row_ = 0;
};

}  // namespace onmt
