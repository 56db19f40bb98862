#include "onmt/metrics/metric.h"

#include "onmt/base/error.h"

namespace onmt::metrics {

std::vector<Counts> count_sentences(const Metric& metric, Lines hypotheses,
                                    std::span<const Lines> references, ThreadPool& pool) {
  require(!references.empty(), "{} needs a reference", metric.name());
  for (const Lines lines : references)
    require(lines.size() == hypotheses.size(), "{} hypotheses meet {} references",
            hypotheses.size(), lines.size());

  std::vector<Counts> sentences(hypotheses.size());
  pool.for_each(std::ssize(hypotheses), [&](Index i) {
    std::vector<std::string_view> alternatives;
    for (const Lines lines : references) alternatives.emplace_back(lines[i]);
    sentences[i] = metric.count(hypotheses[i], alternatives);
  });
  return sentences;
}

void add_to(Counts& sums, const Counts& counts) {
  sums.resize(counts.size());
  for (Index i = 0; i < std::ssize(counts); ++i) sums[i] += counts[i];
}

Counts sum(std::span<const Counts> sentences) {
  Counts sums;
  for (const Counts& counts : sentences) add_to(sums, counts);
  return sums;
}

}  // namespace onmt::metrics
