#include "onmt/metrics/report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "onmt/base/log.h"

namespace onmt::metrics {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kSignificanceLevel = 0.05;

std::string score_line(const std::string& metric, const SystemScore& system) {
  return fmt::format("{} = {:.2f}{}{}\n", metric, system.score, system.details.empty() ? "" : ", ",
                     system.details);
}

std::string interval_line(const Interval& interval) {
  return fmt::format("95% interval: {:.2f} ± {:.2f}\n", interval.mean, interval.half_width);
}

std::string comparison_lines(const Report& report, const Report::Baseline& baseline) {
  const auto& [own, other, p_value] = baseline.comparison;
  return fmt::format(
      "{}\nCompared with {}:\n{}{}\nDifference: {:+.2f}, p = {:.4f} ({} at {})\n",
      interval_line(own), log::printable(baseline.path), score_line(report.metric, baseline.system),
      interval_line(other), report.system.score - baseline.system.score, p_value,
      p_value < kSignificanceLevel ? "significant" : "not significant", kSignificanceLevel);
}

void add_score(Json& json, const SystemScore& system) {
  json["score"] = system.score;
  if (!system.details.empty()) json["verbose_score"] = system.details;
}

void add_interval(Json& json, const Interval& interval) {
  json["mean"] = interval.mean;
  json["ci"] = interval.half_width;
}

}  // namespace

std::string to_text(const Report& report) {
  return fmt::format("{}{}Signature: {}\n", score_line(report.metric, report.system),
                     report.baseline ? comparison_lines(report, *report.baseline) : "",
                     report.signature);
}

std::string to_json(const Report& report) {
  Json json = {{"name", report.metric}};
  add_score(json, report.system);
  if (const auto& baseline = report.baseline) {
    Json other = {{"file", log::printable(baseline->path)}};
    add_score(other, baseline->system);
    add_interval(other, baseline->comparison.second);
    add_interval(json, baseline->comparison.first);
    json["p_value"] = baseline->comparison.p_value;
    json["compared"] = other;
  }
  json["signature"] = report.signature;
  return json.dump() + "\n";
}

}  // namespace onmt::metrics
