#pragma once

#include <mutex>
#include <thread>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/report/run_record.h"
#include "onmt/report/run_report.h"

namespace onmt {

// Rewrites a run's HTML report from a background thread. It collects warnings from its construction
// on, and writes nothing before begin(). A failure to read or write is a warning.
class LiveReport {
 public:
  explicit LiveReport(std::string path);

  // Loads a resumed run's history from the existing report. Checkpoints cannot hold the history: it
  // has times, and their bytes must be reproducible.
  void read_earlier();
  // Training starts or restarts after `updates`, so later points are dropped. `best` is the model
  // on disk. With `waits_for_save`, the file is left alone until write() is called.
  void begin(RunSetup setup, Index updates, Index epoch, const std::optional<BestModel>& best,
             bool waits_for_save);
  void add(std::string_view kind, Index epoch, Index update,
           const std::vector<Measurement>& measurements);
  void set_best(BestModel best);
  void set_final_scores(const std::map<std::string, double>& scores);

  // Writes at once, on the caller's thread, if anything has changed.
  void write();
  // The last write. `status` is as in RunSummary.
  void end(const std::string& status, const std::string& reason, std::optional<Index> updates);

 private:
  void keep_current(const std::stop_token& stop);
  template <class Change>
  void change(const Change& apply);

  std::string path_;
  Stopwatch stopwatch_;

  std::mutex mutex_;  // Guards the next four members. Never held while writing or logging.
  RunRecord record_;
  double earlier_seconds_ = 0;
  bool has_changed_ = false;
  bool may_write_ = false;

  std::mutex writing_;
  bool has_warned_ = false;

  log::WarningListener listener_;
  std::jthread thread_;
};

}  // namespace onmt
