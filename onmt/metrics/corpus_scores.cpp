#include "onmt/metrics/corpus_scores.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "onmt/base/unicode.h"
#include "onmt/metrics/scorers.h"

namespace onmt {
namespace {

double score_with(const metrics::Scorer& scorer, metrics::Lines hypotheses,
                  metrics::Lines references, const metrics::MetricOptions& options = {}) {
  const std::unique_ptr<metrics::Metric> metric = scorer.make(options);
  ThreadPool pool(1);
  const auto sentences = metrics::count_sentences(*metric, hypotheses, {&references, 1}, pool);
  return sentences.empty() ? 0 : metric->score(metrics::sum(sentences));
}

// Damerau-Levenshtein distance: swapping two adjacent characters is one edit.
Index edits_between(const std::u32string& a, const std::u32string& b) {
  std::array<std::vector<Index>, 3> rows;
  rows.fill(std::vector<Index>(b.size() + 1));
  auto& [older, previous, row] = rows;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::ranges::rotate(rows, rows.begin() + 1);
    row[0] = Index(i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

double corpus_bleu(metrics::Lines hypotheses, metrics::Lines references,
                   std::string_view language) {
  return score_with(metrics::kBleu, hypotheses, references,
                    {.tokenizer = metrics::tokenization_for(language)});
}

double corpus_chrf(metrics::Lines hypotheses, metrics::Lines references) {
  return score_with(metrics::kChrf, hypotheses, references);
}

double corpus_ter(metrics::Lines hypotheses, metrics::Lines references) {
  return score_with(metrics::kTer, hypotheses, references);
}

double corpus_edit_ratio(metrics::Lines hypotheses, metrics::Lines references) {
  Index edits = 0;
  Index characters = 0;
  for (std::size_t i = 0; i < references.size(); ++i) {
    const std::u32string reference = code_points(with_single_spaces(references[i]));
    edits += edits_between(code_points(hypotheses[i]), reference);
    characters += std::ssize(reference);
  }
  return double(edits) / double(std::max<Index>(characters, 1));
}

}  // namespace onmt
