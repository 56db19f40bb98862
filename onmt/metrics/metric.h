// A metric turns each sentence into counts (its sufficient statistics), and their sums into a
// score. Threads and the bootstrap rely only on those two steps.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/thread_pool.h"

namespace onmt::metrics {

using Counts = std::vector<double>;
using Lines = std::span<const std::string>;

class Metric {
 public:
  virtual ~Metric() = default;

  virtual std::string name() const = 0;
  // The settings that change the score, in sacreBLEU's words: "case:mixed|tok:13a".
  virtual std::string signature() const = 0;

  // Returns the same number of counts for every sentence. Must be thread-safe.
  virtual Counts count(std::string_view hypothesis,
                       std::span<const std::string_view> references) const = 0;
  // In percent.
  virtual double score(const Counts& sums) const = 0;
  // Further figures to print after the score, such as BLEU's precisions.
  virtual std::string details(const Counts& /*sums*/) const { return ""; }
};

// One row per hypothesis. Each of `references` is a whole translation, as long as `hypotheses`.
std::vector<Counts> count_sentences(const Metric& metric, Lines hypotheses,
                                    std::span<const Lines> references, ThreadPool& pool);

void add_to(Counts& sums, const Counts& counts);
Counts sum(std::span<const Counts> sentences);

}  // namespace onmt::metrics
