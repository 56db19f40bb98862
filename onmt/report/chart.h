#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/report/run_record.h"

namespace onmt {

// A line chart whose x axis is the update. It stretches to any width, and its text keeps its size.
struct Chart {
  struct Line {
    std::string name;
    Index style = 0;
    std::vector<Curve::Point> points;  // Not empty.
    std::optional<Curve::Point> best;
  };
  enum class Scale { fitted, from_zero, logarithmic_if_wide };

  std::string title;
  Scale scale = Scale::fitted;
  Index last_update = 0;  // The axis reaches at least this far.
  std::vector<Line> lines;

  // A figure with inline SVG, or nothing if there are no lines.
  std::string html() const;
};

// A short piece of line in that style, for a legend.
std::string line_key(Index style);

}  // namespace onmt
