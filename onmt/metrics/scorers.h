// The metrics that -scorer can name, and their options.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "onmt/base/options.h"
#include "onmt/metrics/metric.h"
#include "onmt/metrics/tokenize.h"

namespace onmt::metrics {

// The defaults are sacreBLEU's.
struct MetricOptions {
  Tokenization tokenizer = Tokenization::v13a;
  bool lowercase = false;
  bool case_sensitive = false;
  std::optional<Index> order;
  Index word_order = 0;
  bool eps_smoothing = false;

  void describe(OptionSet& v);
};

struct Scorer {
  std::string_view name;
  std::vector<std::string_view> options;  // The MetricOptions that apply to this metric.
  std::unique_ptr<Metric> (*make)(const MetricOptions&);
};

template <class Kind>
std::unique_ptr<Metric> make_metric(const MetricOptions& options) {
  return std::make_unique<Kind>(options);
}

// Defined in bleu.cpp, chrf.cpp and ter.cpp. The first of kScorers is the default.
extern const Scorer kBleu, kChrf, kTer;
inline constexpr const Scorer* kScorers[] = {&kBleu, &kChrf, &kTer};

// Refuses any of the `given` options that would have no effect on this scorer.
void check_options_apply(const Scorer& scorer, const Settings& given);

}  // namespace onmt::metrics
