// A matrix in the host's memory, on its way from another toolkit's layout to ours.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "onmt/base/error.h"
#include "onmt/base/index.h"

namespace onmt {

struct Weight {
  Index rows = 0;
  Index cols = 0;
  std::vector<float> values;

  static Weight zeros(Index rows, Index cols) {
    return {rows, cols, std::vector<float>(rows * cols)};
  }

  // Row r of the result is row order[r], or zeros if order[r] is negative.
  Weight with_rows(const std::vector<Index>& order) const {
    Weight result = zeros(std::ssize(order), cols);
    for (Index r = 0; r < result.rows; ++r) {
      require(order[r] < rows, "row {} of {}", order[r], rows);
      if (order[r] >= 0)
        std::copy_n(values.begin() + order[r] * cols, cols, result.values.begin() + r * cols);
    }
    return result;
  }
  Weight columns(Index first, Index count) const {
    require(first + count <= cols, "columns up to {} of {}", first + count, cols);
    Weight result = zeros(rows, count);
    for (Index r = 0; r < rows; ++r)
      std::copy_n(values.begin() + r * cols + first, count, result.values.begin() + r * count);
    return result;
  }
  // Appends the rows of `below`, which must have the same width.
  void append(const Weight& below) {
    require(rows == 0 || cols == below.cols, "{} columns under {}", below.cols, cols);
    rows += below.rows;
    cols = below.cols;
    values.insert(values.end(), below.values.begin(), below.values.end());
  }

  bool operator==(const Weight&) const = default;
};

// Keyed by the parameter names of docs/formats.md.
using Weights = std::map<std::string, Weight>;

}  // namespace onmt
