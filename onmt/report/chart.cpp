#include "onmt/report/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "onmt/report/formatting.h"

namespace onmt {
namespace {

constexpr Index kColours = 6;  // As in report.css.
constexpr Index kDashes = 3;
constexpr std::size_t kMaxDots = 30;
constexpr double kLargestDrawn = 1e30;

std::string classes_of(Index style) {
  return fmt::format("colour{} dash{}", style % kColours, style / kColours % kDashes);
}

// A chart's axis. Its ticks are round numbers, and it starts and ends on a tick.
class Axis {
 public:
  Axis(double low, double high, bool is_logarithmic, double min_step = 1 / kLargestDrawn)
      : is_logarithmic_(is_logarithmic) {
    low = position(low);
    high = position(high);
    const double extent = std::max(high - low, high == 0 && low == 0 ? 1 : std::abs(high) / 100);
    const double wanted = std::max(extent / 5, is_logarithmic ? 1 : min_step);
    const double decade = std::pow(10, std::floor(std::log10(wanted)));
    for (const double factor : {10, 5, 2, 1})
      if (decade * factor >= wanted) step_ = decade * factor;
    first_ = std::floor(low / step_ + 1e-9);
    steps_ = std::max(int(std::ceil(high / step_ - 1e-9) - first_), 1);
  }

  int steps() const { return steps_; }
  std::string label(int tick) const {
    const double at = (first_ + tick) * step_;
    return as_short_number(is_logarithmic_ ? std::pow(10, at) : at);
  }
  double percent(double value) const { return 100 * (position(value) / step_ - first_) / steps_; }

 private:
  double position(double value) const {
    value = std::clamp(value, -kLargestDrawn, kLargestDrawn);
    return is_logarithmic_ ? std::log10(std::max(value, 1 / kLargestDrawn)) : value;
  }

  bool is_logarithmic_;
  double step_ = 1;
  double first_ = 0;
  int steps_ = 1;
};

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (int tick = 0; tick <= y.steps(); ++tick)
    svg += fmt::format(R"(<line x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>)"
                       R"(<text class="y" x="-8" y="{0:.2f}%">{1}</text>)",
                       100 - 100.0 * tick / y.steps(), y.label(tick));
  for (int tick = 0; tick <= x.steps(); ++tick)
    svg += fmt::format(R"(<text x="{:.2f}%" y="100%" dy="20">{}</text>)", 100.0 * tick / x.steps(),
                       x.label(tick));
  return svg;
}

std::string drawn(const Chart::Line& line, const Axis& x, const Axis& y) {
  const auto circle = [&](const Curve::Point& p, bool is_best) {
    return fmt::format(
        R"(<circle class="{0}" cx="{1:.2f}%" cy="{2:.2f}%" r="{3}"><title>{4} at update {5})"
        "</title></circle>",
        is_best ? "best" : "dot", x.percent(double(p.update)), 100 - y.percent(p.value),
        is_best ? 6 : 2.5, as_short_number(p.value), as_count(p.update));
  };
  std::string corners;
  std::string dots;
  for (const Curve::Point& p : line.points) {
    corners += fmt::format("{:.2f},{:.2f} ", x.percent(double(p.update)), 100 - y.percent(p.value));
    if (line.points.size() <= kMaxDots) dots += circle(p, false);
  }
  if (line.best) dots += circle(*line.best, true);
  return fmt::format(R"(<g class="{}"><svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                     R"(<polyline points="{}"/></svg>{}</g>)",
                     classes_of(line.style), corners, dots);
}

}  // namespace

std::string line_key(Index style) {
  return fmt::format(
      R"(<svg class="key {}" aria-hidden="true"><polyline points="1,5 19,5"/></svg>)",
      classes_of(style));
}

std::string Chart::html() const {
  if (lines.empty()) return "";
  double low = scale == Scale::from_zero ? 0 : INFINITY;
  double high = -INFINITY;
  Index right = last_update;
  const auto include = [&](const Curve::Point& point) {
    low = std::min(low, point.value);
    high = std::max(high, point.value);
    right = std::max(right, point.update);
  };
  for (const Line& line : lines) {
    std::ranges::for_each(line.points, include);
    if (line.best) include(*line.best);
  }
  const bool is_logarithmic = scale == Scale::logarithmic_if_wide && low > 0 && high > 30 * low;
  const Axis x(0, double(right), false, /*min_step=*/1);
  const Axis y(low, high, is_logarithmic);

  std::string svg = grid(x, y);
  std::string legend;
  for (const Line& line : lines) {
    svg += drawn(line, x, y);
    legend += fmt::format("<li>{}{} <b>{}</b></li>", line_key(line.style),
                          as_isolated_html(line.name), as_short_number(line.points.back().value));
  }
  return fmt::format(
      R"(<figure><figcaption>{0}{1}</figcaption><div class="plot">)"
      R"(<svg role="img" aria-label="{0}, by update">{2}</svg></div><ul class="legend">{3}</ul>)"
      "</figure>\n",
      as_html(title), is_logarithmic ? " <small>log scale</small>" : "", svg, legend);
}

}  // namespace onmt
