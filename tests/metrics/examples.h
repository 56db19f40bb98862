// Model-written sentences. The scores that the tests expect of them are sacreBLEU 2.6.0's.
#pragma once

#include <string>
#include <vector>

#include "onmt/metrics/scorers.h"

namespace onmt::metrics {

using Corpus = std::vector<std::string>;

inline const Corpus kHypotheses = {"The cat sat on the mat.",
                                   "Yesterday we bought 2,500 apples (fresh ones).", "",
                                   "Über den Fluss führt eine Brücke"};
inline const Corpus kReferences = {"The cat is sitting on the mat.",
                                   "We bought 2,500 fresh apples yesterday.", "Nobody answered.",
                                   "Eine Brücke führt über den Fluss."};
inline const Corpus kOtherReferences = {"A cat sat on the mat.",
                                        "Yesterday, we bought 2,500 apples.", "Silence.",
                                        "Über den Fluss geht eine alte Brücke."};
inline constexpr double kPrintedPrecision = 1e-6;

inline std::vector<Counts> counts_of(const Metric& metric, const Corpus& hypotheses,
                                     const std::vector<Corpus>& references) {
  ThreadPool pool(2);
  const std::vector<Lines> views(references.begin(), references.end());
  return count_sentences(metric, hypotheses, views, pool);
}

inline double score_of(const Scorer& scorer, const Corpus& hypotheses,
                       const std::vector<Corpus>& references, const MetricOptions& options = {}) {
  const auto metric = scorer.make(options);
  return metric->score(sum(counts_of(*metric, hypotheses, references)));
}

inline double example_score(const Scorer& scorer, const MetricOptions& options = {}) {
  return score_of(scorer, kHypotheses, {kReferences}, options);
}

inline double example_score_with_two_references(const Scorer& scorer) {
  return score_of(scorer, kHypotheses, {kReferences, kOtherReferences});
}

}  // namespace onmt::metrics
