#pragma once

#include <deque>
#include <functional>
#include <future>
#include <optional>

#include "onmt/report/live_report.h"
#include "onmt/train/run_lock.h"
#include "onmt/train/run_names.h"
#include "onmt/train/train_options.h"

namespace onmt {

// Writes a run's files. Each appears whole or not at all, and none is removed before a newer one is
// on the disk.
//
// A save streams into the system's cache, with no second copy in this process. Waiting for the
// disk, renaming and pruning then happen in order on another thread, while training goes on.
class RunFiles {
 public:
  // All workers have one and follow the best score, but only one writes. That one fails at once if
  // it cannot, or if it would replace another run's files.
  RunFiles(const RunNames& names, const TrainOptions& options, std::string data_fingerprint,
           bool is_writer, LiveReport& report);

  const RunNames& names() const { return names_; }
  bool is_writer() const { return lock_.has_value(); }
  std::optional<double> best_score() const { return best_score_; }
  // Null unless this worker writes one.
  LiveReport* report() const { return report_; }
  bool would_be_best(double score) const;
  // False while the files on disk are still those of a run that is being overwritten.
  bool are_own() const { return are_own_; }

  // Refuses a disk that cannot take the next save, and warns of one that cannot take them all.
  void check_space(Index model_bytes, Index checkpoint_bytes, Index epoch_files) const;

  void save_if_best(ArchiveWriter model, double score);
  void save_checkpoint(const ArchiveWriter& checkpoint);
  // Also makes it the checkpoint.
  void save_epoch(const ArchiveWriter& checkpoint, Index epoch, double score);

  // Both throw if a save has failed.
  void poll();
  void wait();

 private:
  void save(const ArchiveWriter& archive, const std::string& path, std::string_view what,
            std::function<void(OutputFile&)> commit);
  void keep_previous_checkpoint() const;
  void prune() const;
  std::optional<double> read_best_score() const;

  RunNames names_;
  std::string data_fingerprint_;
  ValidationOptions validation_;
  Index keep_;
  bool are_own_;
  std::optional<RunLock> lock_;
  LiveReport* report_ = nullptr;
  std::optional<double> best_score_;  // Of the file on disk.
  std::deque<std::shared_future<void>> pending_;
};

}  // namespace onmt
