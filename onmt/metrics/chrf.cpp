// chrF (Popović, 2015): an F-score of character n-grams, in which recall counts double.
// chrF++ (Popović, 2017) adds n-grams of words.
#include <fmt/core.h>

#include <cctype>

#include "onmt/metrics/ngrams.h"
#include "onmt/metrics/scorers.h"

namespace onmt::metrics {
namespace {

constexpr double kBeta = 2;
constexpr double kEpsilon = 1e-16;

// The n-gram counts of one order. Counts holds these for each order in turn.
struct Overlap {
  static constexpr Index kSize = 3;
  double matched;
  double in_hypothesis;
  double in_reference;
};

Overlap overlap_at(const Counts& counts, Index order) {
  const double* start = &counts[Overlap::kSize * order];
  return {start[0], start[1], start[2]};
}

void append_overlaps(Counts& counts, SymbolsView hypothesis, SymbolsView reference, Index orders) {
  const std::vector<Ngrams> in_hypothesis = ngrams_up_to(hypothesis, orders);
  const std::vector<Ngrams> in_reference = ngrams_up_to(reference, orders);
  for (Index i = 0; i < orders; ++i) {
    counts.push_back(double(count_common(in_hypothesis[i], in_reference[i])));
    // A reference that is too short for this order does not count against precision.
    counts.push_back(in_reference[i].empty() ? 0 : double(in_hypothesis[i].size()));
    counts.push_back(double(in_reference[i].size()));
  }
}

double f_score(double precision, double recall, double if_undefined) {
  const double denominator = kBeta * kBeta * precision + recall;
  return denominator > 0 ? (1 + kBeta * kBeta) * precision * recall / denominator : if_undefined;
}

// The F-score of the mean precision and recall, over the orders for which both sides have n-grams.
double f_score_of_means(const Counts& counts, Index orders) {
  double precision = 0;
  double recall = 0;
  double reached = 0;
  for (Index i = 0; i < orders; ++i) {
    const auto [matched, in_hypothesis, in_reference] = overlap_at(counts, i);
    if (in_hypothesis == 0 || in_reference == 0) continue;
    precision += matched / in_hypothesis;
    recall += matched / in_reference;
    ++reached;
  }
  return reached > 0 ? f_score(precision / reached, recall / reached, 0) : 0;
}

// As in chrF++.py: an order without n-grams scores epsilon.
double sum_of_f_scores(const Counts& counts, Index orders) {
  double total = 0;
  for (Index i = 0; i < orders; ++i) {
    const auto [matched, in_hypothesis, in_reference] = overlap_at(counts, i);
    total += f_score(in_hypothesis > 0 ? matched / in_hypothesis : kEpsilon,
                     in_reference > 0 ? matched / in_reference : kEpsilon, kEpsilon);
  }
  return total;
}

// Splits at most one ASCII punctuation mark off each word, preferring its end to its start.
std::vector<TextView> words_and_punctuation(TextView text) {
  const auto is_punct = [](char32_t c) { return c < 0x80 && std::ispunct(int(c)) != 0; };
  std::vector<TextView> tokens;
  for (const TextView word : split_words(text)) {
    const std::size_t cut = is_punct(word.back())    ? word.size() - 1
                            : is_punct(word.front()) ? 1
                                                     : 0;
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

  // Returns the counts against the reference that gives the best score.
  Counts count(std::string_view hypothesis,
               std::span<const std::string_view> references) const override {
    WordSymbols symbols;
    const Sentence in_hypothesis = read(hypothesis, symbols);
    Counts best;
    for (const std::string_view reference : references) {
      const Sentence in_reference = read(reference, symbols);
      Counts counts;
      append_overlaps(counts, in_hypothesis.characters, in_reference.characters, character_order_);
      append_overlaps(counts, in_hypothesis.words, in_reference.words, word_order_);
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
    if (word_order_ > 0) sentence.words = symbols(words_and_punctuation(sentence.characters));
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
