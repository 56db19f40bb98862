#include "onmt/report/run_report.h"

#include <nlohmann/json.hpp>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/report/live_report.h"

namespace onmt {
namespace {

using Json = nlohmann::ordered_json;

}  // namespace

void ReportOptions::describe(OptionSet& v) {
  v.group("Reports");
  v("html_report", html_report,
    "Write PREFIX_report.html, with curves, samples and warnings, and keep it up to date.");
  v("metrics_file", metrics_file,
    "Append each progress line and validation to this file, as a line of JSON.");
  v("tensorboard_log_dir", tensorboard_log_dir,
    "Write the metrics to this folder for TensorBoard.");
}

MetricsLog::MetricsLog(const ReportOptions& options, Index first_update, LiveReport* report)
    : report_(report) {
  if (!options.metrics_file.empty()) lines_.emplace(options.metrics_file, "metrics_file");
  if (!options.tensorboard_log_dir.empty())
    events_.emplace(options.tensorboard_log_dir, first_update);
}

void MetricsLog::add(std::string_view kind, Index epoch, Index update,
                     const std::vector<Measurement>& measurements) {
  if (report_ != nullptr) report_->add(kind, epoch, update, measurements);
  Json line = {{"kind", kind}, {"epoch", epoch}, {"update", update}};
  for (const auto& [name, value] : measurements) {
    line[name] = value;
    if (events_) events_->add_scalar(fmt::format("{}/{}", kind, name), update, value);
  }
  const bool has_failed =
      (lines_ && !lines_->write_line(line.dump())) || (events_ && !events_->is_good());
  if (has_failed && !std::exchange(has_warned_, true))
    log::warning("Metrics can no longer be written: {}. Training goes on.", system_reason());
}

void write_summary(const RunSummary& s, const std::string& path) {
  const Json json = {{"format", "onmt-summary"},
                     {"version", 1},
                     {"status", s.status},
                     {"reason", s.reason},
                     {"updates", s.updates},
                     {"epochs", s.epochs},
                     {"skipped_updates", s.skipped_updates},
                     {"workers", s.workers},
                     {"device", s.device},
                     {"validation_metric", s.validation_metric},
                     {"best_score", s.best_score ? Json(*s.best_score) : Json()},
                     {"best_model", s.best_score ? Json(s.best_model) : Json()},
                     {"final_scores", s.final_scores},
                     {"seconds", s.seconds},
                     {"planned_memory_mib", s.planned_bytes >> 20},
                     {"peak_host_memory_mib", s.peak_host_bytes >> 20}};
  OutputFile file(path, OutputFile::Use::run_file);
  file.write(json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  file.commit();
}

}  // namespace onmt
