#include "onmt/import/weight.h"

#include <algorithm>

#include "onmt/base/error.h"

namespace onmt {

Weight Weight::with_rows(const std::vector<Index>& order) const {
  Weight result = zeros(std::ssize(order), cols);
  for (Index r = 0; r < result.rows; ++r) {
    require(order[r] < rows, "row {} of {}", order[r], rows);
    if (order[r] >= 0)
      std::copy_n(values.begin() + order[r] * cols, cols, result.values.begin() + r * cols);
  }
  return result;
}

Weight Weight::columns(Index first, Index count) const {
  require(first + count <= cols, "columns up to {} of {}", first + count, cols);
  Weight result = zeros(rows, count);
  for (Index r = 0; r < rows; ++r)
    std::copy_n(values.begin() + r * cols + first, count, result.values.begin() + r * count);
  return result;
}

Weight Weight::reshaped(Index row_count) const {
  return {row_count, std::ssize(values) / row_count, values};
}

void Weight::append(const Weight& below) {
  require(rows == 0 || cols == below.cols, "{} columns under {}", below.cols, cols);
  rows += below.rows;
  cols = below.cols;
  values.insert(values.end(), below.values.begin(), below.values.end());
}

}  // namespace onmt
