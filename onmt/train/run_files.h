#pragma once

#include <optional>
#include <string>

#include "onmt/train/train_options.h"

namespace onmt {

// The files of a run with the prefix M. Each appears whole or not at all.
//
//   M_best          the weights with the best validation so far
//   M_checkpoint    the latest state, for -continue
//   M_epoch3_7.19   the state after an epoch, with its validation score
class RunFiles {
 public:
  // Fails at once if they cannot be written, or if they would replace another run's.
  // `options.train_from` is a path, not a prefix.
  RunFiles(const TrainOptions& options, std::string data_fingerprint);

  std::string best_path() const { return path("best"); }
  std::string checkpoint_path() const { return path("checkpoint"); }
  std::optional<double> best_score() const { return best_score_; }

  void save_if_best(ArchiveWriter model, double score);
  void save_checkpoint(const ArchiveWriter& checkpoint) const;
  // Also makes it the checkpoint.
  void save_epoch(const ArchiveWriter& checkpoint, Index epoch, double score) const;

 private:
  std::string path(std::string_view role) const;
  bool owns(const std::string& file) const;
  void refuse_to_replace(const TrainOptions& options) const;
  std::optional<double> read_best_score() const;

  std::string prefix_;
  std::string extension_;
  std::string data_fingerprint_;
  ValidationOptions validation_;
  std::optional<double> best_score_;  // Of the file on disk.
};

}  // namespace onmt
