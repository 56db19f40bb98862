// chrF (Popović, 2015): an F-score of character n-grams, in which recall counts double.
// chrF++ (Popović, 2017) adds n-grams of words.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "onmt/metrics/ngrams.h"
#include "onmt/metrics/scorers.h"

namespace onmt::metrics {
namespace {

constexpr double kBeta = 2;
constexpr double kEpsilon = 1e-16;

// The counts of one order. Those of all orders follow each other.
struct Overlap {
  static constexpr Index kSize = 3;
  double matched;
  double proposed;
  double expected;
};

Overlap overlap_at(const Counts& counts, Index order) {
  const double* start = &counts[Overlap::kSize * order];
  return {start[0], start[1], start[2]};
}

void append_overlaps(Counts& counts, SymbolsView hypothesis, SymbolsView reference, Index orders) {
  const std::vector<Ngrams> proposed = ngrams_up_to(hypothesis, orders);
  const std::vector<Ngrams> expected = ngrams_up_to(reference, orders);
  for (Index i = 0; i < orders; ++i) {
    counts.push_back(double(count_common(proposed[i], expected[i])));
    // A reference that is too short for this order does not count against precision.
    counts.push_back(expected[i].empty() ? 0 : double(proposed[i].size()));
    counts.push_back(double(expected[i].size()));
  }
}

double f_score(double precision, double recall, double if_undefined) {
  const double denominator = kBeta * kBeta * precision + recall;
  return denominator > 0 ? (1 + kBeta * kBeta) * precision * recall / denominator : if_undefined;
}

// The F-score of the mean precision and recall, over the orders that both sides reach.
double f_score_of_means(const Counts& counts, Index orders) {
  double precision = 0;
  double recall = 0;
  double reached = 0;
  for (Index i = 0; i < orders; ++i) {
    const auto [matched, proposed, expected] = overlap_at(counts, i);
    if (proposed == 0 || expected == 0) continue;
    precision += matched / proposed;
    recall += matched / expected;
    ++reached;
  }
  return reached > 0 ? f_score(precision / reached, recall / reached, 0) : 0;
}

// The original script's rule, in which an order that is not reached scores almost nothing.
double sum_of_f_scores(const Counts& counts, Index orders) {
  double total = 0;
  for (Index i = 0; i < orders; ++i) {
    const auto [matched, proposed, expected] = overlap_at(counts, i);
    total += f_score(proposed > 0 ? matched / proposed : kEpsilon,
                     expected > 0 ? matched / expected : kEpsilon, kEpsilon);
  }
  return total;
}

// Splits off at most one ASCII mark per word, the last rather than the first.
std::vector<TextView> split_words_and_marks(TextView text) {
  const auto is_mark = [](char32_t c) { return c < 0x80 && std::ispunct(int(c)) != 0; };
  std::vector<TextView> tokens;
  for (const TextView word : split_words(text)) {
    const std::size_t cut = is_mark(word.back()) ? word.size() - 1 : is_mark(word.front()) ? 1 : 0;
    if (cut > 0) tokens.push_back(word.substr(0, cut));
    tokens.push_back(word.substr(cut));
  }
  return tokens;
}

class Chrf : public Metric {
 public:
  explicit Chrf(const MetricOptions& options)
      : lowercase_(options.lowercase),
        eps_smoothing_(options.eps_smoothing),
        character_order_(options.order.value_or(6)),
        word_order_(options.word_order) {}

  std::string name() const override { return "chrF2" + std::string(word_order_, '+'); }

  std::string signature() const override {
    return fmt::format("case:{}|eff:{}|nc:{}|nw:{}|space:no", lowercase_ ? "lc" : "mixed",
                       eps_smoothing_ ? "no" : "yes", character_order_, word_order_);
  }

  // The reference that gives this sentence its best score is the one that counts.
  Counts count(std::string_view hypothesis,
               std::span<const std::string_view> references) const override {
    WordSymbols symbols;
    const Sentence proposed = read(hypothesis, symbols);
    Counts best;
    for (const std::string_view reference : references) {
      const Sentence expected = read(reference, symbols);
      Counts counts;
      append_overlaps(counts, proposed.characters, expected.characters, character_order_);
      append_overlaps(counts, proposed.words, expected.words, word_order_);
      if (best.empty() || score(counts) > score(best)) best = std::move(counts);
    }
    return best;
  }

  double score(const Counts& sums) const override {
    const Index orders = character_order_ + word_order_;
    return eps_smoothing_ ? 100 * sum_of_f_scores(sums, orders) / double(orders)
                          : 100 * f_score_of_means(sums, orders);
  }

 private:
  struct Sentence {
    Symbols characters;
    Symbols words;
  };

  Sentence read(std::string_view line, WordSymbols& symbols) const {
    Sentence sentence = {.characters = decode(line, lowercase_)};
    if (word_order_ > 0) sentence.words = symbols(split_words_and_marks(sentence.characters));
    std::erase_if(sentence.characters, is_space);
    return sentence;
  }

  bool lowercase_;
  bool eps_smoothing_;
  Index character_order_;
  Index word_order_;
};

}  // namespace

const Scorer kChrf = {
    "chrf", {"lowercase", "order", "word_order", "eps_smoothing"}, make_metric<Chrf>};

}  // namespace onmt::metrics
