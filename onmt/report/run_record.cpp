#include "onmt/report/run_record.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "onmt/report/formatting.h"

namespace onmt {
namespace {

void join_or_append(Curve& curve, const Curve::Point& point) {
  const auto span_of = [&](const Curve::Point& p) { return (p.update - 1) / curve.width; };
  if (curve.points.empty() || span_of(curve.points.back()) != span_of(point))
    return curve.points.push_back(point);
  Curve::Point& last = curve.points.back();
  last.update = point.update;
  last.count += point.count;
  last.value += (point.value - last.value) * (double(point.count) / double(last.count));
}

}  // namespace

void Curve::add(Index update, double value) {
  if (!std::isfinite(value)) return;
  forget_after(update - 1);
  join_or_append(*this, {update, value});
  while (std::ssize(points) > kMaxPoints) {
    width *= 2;
    for (const Point& point : std::exchange(points, {})) join_or_append(*this, point);
  }
}

void Curve::forget_after(Index update) {
  while (!points.empty() && points.back().update > update) points.pop_back();
  if (points.empty()) width = 1;
}

void RunRecord::add_warning(const RunWarning& warning) {
  const std::string text = shortened(warning.text);
  if (const auto same = std::ranges::find(warnings, text, &RunWarning::text);
      same != warnings.end()) {
    same->count += warning.count;
    return;
  }
  if (std::ssize(warnings) >= kMaxWarnings) {
    const auto middle = warnings.begin() + kMaxWarnings / 2;
    omitted_warnings += middle->count;
    warnings.erase(middle);
  }
  warnings.push_back({warning.time, text, warning.count});
}

}  // namespace onmt
