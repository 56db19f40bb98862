// Paired bootstrap resampling (Koehn, 2004): would two systems still differ on another test set?
#pragma once

#include <span>

#include "onmt/base/options.h"
#include "onmt/metrics/metric.h"

namespace onmt::metrics {

struct BootstrapOptions {
  Index samples = 1000;
  Index seed = 12345;

  void describe(OptionSet& v);
};

struct Interval {
  double mean;        // Of the resampled scores.
  double half_width;  // Of the range that holds the middle 95% of them.
};

struct Comparison {
  Interval first;
  Interval second;
  double p_value;  // The chance of so large a difference between two equally good systems.
};

// Both systems have one row per sentence of the same test set.
Comparison paired_bootstrap(const Metric& metric, std::span<const Counts> first,
                            std::span<const Counts> second, const BootstrapOptions& options,
                            ThreadPool& pool);

}  // namespace onmt::metrics
