// The job of onmt-score: from files to a report.
#pragma once

#include <string>
#include <vector>

#include "onmt/io/read_options.h"
#include "onmt/metrics/bootstrap.h"
#include "onmt/metrics/report.h"
#include "onmt/metrics/scorers.h"

namespace onmt::metrics {

struct ScoreOptions {
  std::vector<std::string> references;
  std::string hypotheses = "-";
  int scorer = 0;  // An index into kScorers.
  bool json = false;
  Index threads = 0;
  MetricOptions metric;
  std::string tgt_lang;
  std::string model;
  std::string compare;
  BootstrapOptions bootstrap;
  ReadOptions reading;

  void describe(OptionSet& v);
};

// `given` holds the options that the user set, so that those without effect can be refused.
Report score_files(const ScoreOptions& options, const Settings& given);
// Scores text in memory. Each reference must have as many lines as `hypotheses`.
Report score_lines(const ScoreOptions& options, const Settings& given, Lines hypotheses,
                   std::span<const Lines> references);

}  // namespace onmt::metrics
