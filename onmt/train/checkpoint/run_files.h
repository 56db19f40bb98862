#pragma once

#include <deque>
#include <functional>
#include <future>
#include <optional>

#include "onmt/report/live_report.h"
#include "onmt/train/checkpoint/resume.h"
#include "onmt/train/checkpoint/run_lock.h"

namespace onmt {

// Writes a run's checkpoints and best model. Each file is written atomically, and no file is
// removed before a newer file is on the disk.
//
// A save streams into the system's cache, with no second copy in this process. Waiting for the
// disk, renaming and pruning then happen in order on another thread, while training goes on.
class RunFiles {
 public:
  // Every worker has a RunFiles and tracks the best score, but only the writer touches the disk.
  // The writer throws at once if it cannot write, or if it would replace another run's files.
  RunFiles(const RunNames& names, const Start& start, std::string data_fingerprint, bool is_writer,
           LiveReport& report);

  const RunNames& names() const { return names_; }
  bool is_writer() const { return lock_.has_value(); }
  std::optional<double> best_score() const { return best_score_; }
  // The best model on disk, if it was chosen by another metric or on other data. It must be
  // validated again, and its score given to set_best_score(), before any other can replace it.
  const std::optional<ModelFile>& unscored_best() const { return unscored_best_; }
  void set_best_score(double score);
  // Null unless this worker writes the HTML report.
  LiveReport* report() const { return report_; }
  bool would_be_best(double score) const;
  // False while the files on disk are still those of a run that is being overwritten.
  bool owns_prefix() const { return owns_prefix_; }

  // Throws if the disk has no room for the next save, and warns if it has none for the whole run.
  void check_space(Index model_bytes, Index checkpoint_bytes, Index epoch_files) const;

  void save_if_best(ArchiveWriter model, double score);
  void save_checkpoint(const ArchiveWriter& checkpoint);
  // The epoch file becomes the latest checkpoint too.
  void save_epoch(const ArchiveWriter& checkpoint, Index epoch, double score);

  // Both throw if a save has failed.
  void poll();
  void wait();

 private:
  using Commit = std::function<void(OutputFile&)>;

  std::unique_ptr<OutputFile> write(const ArchiveWriter& archive, const std::string& path,
                                    std::string_view what);
  void commit_later(std::unique_ptr<OutputFile> file, Commit commit);
  void save_state(const ArchiveWriter& checkpoint, const std::string& path, Commit commit);
  void remove_earlier_run(OutputFile* new_best) const;
  void keep_previous_checkpoint() const;
  void prune() const;
  void adopt_best(const Start& start, bool has_checkpoint);

  RunNames names_;
  std::string data_fingerprint_;
  ValidationOptions validation_;
  Index keep_;
  bool owns_prefix_;
  std::optional<RunLock> lock_;
  LiveReport* report_ = nullptr;
  std::optional<double> best_score_;  // Of the file on disk.
  std::optional<ModelFile> unscored_best_;
  std::string name_for_displaced_best_;    // If the best model was chosen on other data.
  std::shared_ptr<OutputFile> held_best_;  // With -overwrite, until there is a checkpoint too.
  std::deque<std::shared_future<void>> pending_;
};

}  // namespace onmt
