#pragma once

#include <array>
#include <optional>

#include "onmt/formats/pair_stream.h"

namespace onmt {

// Detects where the source and target files become misaligned by a few lines.
//
// A translation is about as long as its source (Gale and Church, 1993). For each shift, a CUSUM
// test (Page, 1954) sums the evidence that lengths agree better with the shift than without.
class DriftDetector {
 public:
  struct Drift {
    Index line;
    Index shift;  // Source line i goes with target line i + shift.
  };

  void add(const SentencePair& pair);

  // The first drift that passed the threshold. A drift that lasts to the end has a lower threshold.
  std::optional<Drift> found() const;

 private:
  static constexpr Index kMaxShift = 4;

  struct Line {
    Index number = 0;
    BySide<double> log_lengths{};
  };

  struct Evidence {
    double sum = 0;
    Index start = 0;       // The line since which the sum has been positive.
    double certainty = 0;  // The sum with a penalty per line, so that noise keeps it near 0.
  };

  std::array<Line, kMaxShift + 1> recent_;  // Newest first.
  std::array<Evidence, 2 * kMaxShift + 1> by_shift_;
  Index lines_ = 0;
  double mean_ratio_ = 0;
  std::optional<Drift> first_;
};

}  // namespace onmt
