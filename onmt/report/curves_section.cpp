#include <algorithm>
#include <cmath>

#include "onmt/base/unicode.h"
#include "onmt/report/chart.h"
#include "onmt/report/report_page.h"

namespace onmt {
namespace {

using Scale = Chart::Scale;

Chart chart_of(Runs runs, const std::string& curve, std::string title, Scale scale) {
  Chart chart{std::move(title), scale};
  for (Index i = 0; i < std::ssize(runs); ++i) {
    const RunRecord& run = runs[i];
    chart.last_update = std::max(chart.last_update, run.updates);
    const auto found = run.curves.find(curve);
    if (found == run.curves.end() || found->second.points.empty()) continue;
    Chart::Line& line = chart.lines.emplace_back(
        Chart::Line{runs.size() > 1 ? run.setup.name : "Latest", i, found->second.points});
    if (run.best && run.best->update > 0 &&
        chart.title == "Validation " + run.setup.validation_metric)
      // Without the digits that only break ties.
      line.best = {run.best->update, std::round(run.best->score * 1e4) / 1e4};
  }
  return chart;
}

// For a single run, the chart also has the validation loss, which shows overfitting.
Chart loss_chart(Runs runs) {
  Chart chart = chart_of(runs, "train/loss", "Training loss per token", Scale::fitted);
  if (runs.size() > 1 || chart.lines.empty()) return chart;
  chart.title = "Loss per token";
  chart.lines[0].name = "Training";
  for (Chart::Line& line : chart_of(runs, "validation/perplexity", "", Scale::fitted).lines) {
    for (Curve::Point& point : line.points) point.value = std::log(std::max(point.value, 1.0));
    chart.lines.push_back({"Validation", 1, line.points});
  }
  return chart;
}

}  // namespace

std::string curves_section(Runs runs) {
  std::string html = loss_chart(runs).html();
  const auto add = [&](const std::string& curve, const std::string& title, Scale scale) {
    html += chart_of(runs, curve, title, scale).html();
  };
  add("validation/perplexity", "Validation perplexity", Scale::logarithmic_if_wide);
  for (const std::string metric : {"BLEU", "TER", "dlratio", "F1", "loss", "accuracy"})
    add("validation/" + to_lower(metric), "Validation " + metric, Scale::fitted);
  constexpr std::string_view kOtherLoss = "train/loss_";
  for (const auto& [curve, points] : runs.front().curves)
    if (curve.starts_with(kOtherLoss))
      add(curve, "Training loss: " + curve.substr(kOtherLoss.size()), Scale::fitted);
  add("train/learning_rate", "Learning rate", Scale::from_zero);
  add("train/target_tokens_per_second", "Target tokens per second", Scale::from_zero);
  if (html.empty()) return "";
  return "<h2>Curves <small>by update; a ring marks the best model</small></h2>\n"
         "<div class=\"charts\">" +
         html + "</div>\n";
}

}  // namespace onmt
