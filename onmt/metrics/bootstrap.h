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

// The 95% confidence interval of the resampled scores.
struct Interval {
  double mean;
  double half_width;
};

struct Comparison {
  Interval first;
  Interval second;
  double p_value;  // The probability of so large a difference between equally good systems.
};

// Both systems have one row per sentence of the same test set.
Comparison paired_bootstrap(const Metric& metric, std::span<const Counts> first,
                            std::span<const Counts> second, const BootstrapOptions& options,
                            ThreadPool& pool);

}  // namespace onmt::metrics
