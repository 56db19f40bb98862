// A matrix in the host's memory, on its way from another toolkit's layout to ours.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

struct Weight {
  Index rows = 0;
  Index cols = 0;
  std::vector<float> values;

  static Weight zeros(Index rows, Index cols) {
    return {rows, cols, std::vector<float>(rows * cols)};
  }

  // Row r of the result is row order[r]; a negative one is zeros.
  Weight with_rows(const std::vector<Index>& order) const;
  Weight columns(Index first, Index count) const;
  // The same values in as many rows.
  Weight reshaped(Index row_count) const;
  // Puts the rows of `below`, which is as wide, under these.
  void append(const Weight& below);

  bool operator==(const Weight&) const = default;
};

// By the names of docs/formats.md.
using Weights = std::map<std::string, Weight>;

}  // namespace onmt
