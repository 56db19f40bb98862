#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/models/model_file.h"
#include "onmt/report/run_record.h"

namespace onmt {

// The files of a run with the prefix M.
//
//   M_best                  the weights with the best validation so far
//   M_checkpoint            the latest state
//   M_checkpoint.previous   the one before, in case that is damaged
//   M_epoch3_7.19           the state after an epoch, with its validation score
class RunNames {
 public:
  struct EpochFile {
    Index epoch;
    double score;
    std::string path;
  };

  // An existing run keeps its extension. A new run gets .t7 if `data` has it, as in OpenNMT.
  RunNames(std::string prefix, const std::string& data);

  const std::string& prefix() const { return prefix_; }
  std::string best() const { return path("best"); }
  std::string checkpoint() const { return path("checkpoint"); }
  std::string previous_checkpoint() const { return prefix_ + "_checkpoint.previous"; }
  std::string epoch(Index epoch, double score) const {
    return path(fmt::format("epoch{}_{:.2f}", epoch, score));
  }
  // For a best model that a run on other data replaces.
  std::string displaced_best(const std::string& checksum) const {
    return path("best." + checksum.substr(0, 8));
  }
  std::string summary() const { return prefix_ + "_summary.json"; }
  std::string report() const { return prefix_ + kReportSuffix; }

  // The files that exist, newest first.
  std::vector<EpochFile> epoch_files() const;
  std::vector<std::string> checkpoints() const;
  // Temporary files that a killed run left.
  std::vector<std::string> leftovers() const;
  // Refuses any other output of the command that has one of the run's names.
  void reserve() const;
  bool is_checkpoint(const std::string& file) const;

  // The newest undamaged checkpoint with at most `updates` updates. Warns of each damaged
  // checkpoint, and throws if it finds only damaged ones.
  std::optional<ModelFile> open_checkpoint(std::optional<Index> updates = std::nullopt) const;

 private:
  std::string path(std::string_view role) const {
    return fmt::format("{}_{}.{}", prefix_, role, extension_);
  }
  // Each file in the prefix's folder that begins with `start`: the rest of its name, and its path.
  std::vector<std::pair<std::string, std::string>> siblings(const std::string& start) const;

  std::string prefix_;
  std::string extension_;
};

}  // namespace onmt
