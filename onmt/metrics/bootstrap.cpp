#include "onmt/metrics/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onmt/base/error.h"
#include "onmt/base/random.h"

namespace onmt::metrics {
namespace {

// Sample k draws the same sentences for both systems, which makes the test paired.
std::vector<double> resampled_scores(const Metric& metric, std::span<const Counts> sentences,
                                     const BootstrapOptions& options, ThreadPool& pool) {
  const Index size = std::ssize(sentences);
  std::vector<double> scores(options.samples);
  pool.for_each(options.samples, [&](Index sample) {
    Random random(options.seed, sample);
    Counts sums;
    for (Index drawn = 0; drawn < size; ++drawn) add_to(sums, sentences[random.below(size)]);
    scores[sample] = metric.score(sums);
  });
  return scores;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
}

Interval interval_of(std::vector<double> scores) {
  std::ranges::sort(scores);
  const std::size_t tail = scores.size() / 40;  // 2.5%
  return {mean(scores), (scores[scores.size() - 1 - tail] - scores[tail]) / 2};
}

// The resampled differences, centred on zero, are the null distribution. Ties count as extreme,
// unlike in sacreBLEU, where a system differs significantly from itself.
double p_value(const std::vector<double>& first, const std::vector<double>& second,
               double observed_gap) {
  std::vector<double> gaps(first.size());
  std::ranges::transform(first, second, gaps.begin(),
                         [](double a, double b) { return std::abs(a - b); });
  const double centre = mean(gaps);
  const auto as_large = [&](double gap) { return gap - centre >= observed_gap; };
  return double(std::ranges::count_if(gaps, as_large) + 1) / double(gaps.size() + 1);
}

}  // namespace

void BootstrapOptions::describe(OptionSet& v) {
  v("samples", samples, "Test sets drawn for -compare.", between(1, 10'000'000));
  v("seed", seed, "The random seed for -compare.", at_least(0));
}

Comparison paired_bootstrap(const Metric& metric, std::span<const Counts> first,
                            std::span<const Counts> second, const BootstrapOptions& options,
                            ThreadPool& pool) {
  require(!first.empty() && first.size() == second.size(), "cannot pair {} sentences with {}",
          first.size(), second.size());
  const std::vector<double> first_scores = resampled_scores(metric, first, options, pool);
  const std::vector<double> second_scores = resampled_scores(metric, second, options, pool);
  const double gap = std::abs(metric.score(sum(first)) - metric.score(sum(second)));
  return {interval_of(first_scores), interval_of(second_scores),
          p_value(first_scores, second_scores, gap)};
}

}  // namespace onmt::metrics
