// The metrics log and the summary, for scripts and dashboards. docs/long-runs.md lists the fields.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "onmt/base/options.h"
#include "onmt/io/output_file.h"
#include "onmt/report/tensorboard.h"

namespace onmt {

class LiveReport;

struct ReportOptions {
  bool html_report = true;
  std::string metrics_file;
  std::string tensorboard_log_dir;

  void describe(OptionSet& v);
};

struct Measurement {
  std::string name;
  double value;
};

// Sends measurements to -metrics_file, TensorBoard and the HTML report. A failed write only warns.
class MetricsLog {
 public:
  // `report` may be null.
  MetricsLog(const ReportOptions& options, Index first_update, LiveReport* report);

  // `kind` is "train" or "validation".
  void add(std::string_view kind, Index epoch, Index update,
           const std::vector<Measurement>& measurements);

 private:
  LiveReport* report_;
  std::optional<AppendFile> lines_;
  std::optional<TensorBoardWriter> events_;
  bool has_warned_ = false;
};

struct RunSummary {
  std::string status;  // "finished", "interrupted", "time_limit" or "failed".
  std::string reason;
  Index updates = 0;
  Index epochs = 0;  // Completed epochs.
  Index skipped_updates = 0;
  Index workers = 1;
  std::string device;
  std::string validation_metric;
  std::optional<double> best_score;
  std::string best_model;
  std::map<std::string, double> final_scores;
  double seconds = 0;
  Index planned_bytes = 0;
  Index peak_host_bytes = 0;
};

void write_summary(const RunSummary& summary, const std::string& path);

}  // namespace onmt
