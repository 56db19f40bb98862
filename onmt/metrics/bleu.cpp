// BLEU (Papineni et al., 2002): the geometric mean of n-gram precisions, times a brevity penalty.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onmt/metrics/ngrams.h"
#include "onmt/metrics/scorers.h"

namespace onmt::metrics {
namespace {

constexpr Index kDefaultOrder = 4;

// The layout of Counts: two lengths, then the matched and the total n-grams of each order.
constexpr Index kHypothesisLength = 0;
constexpr Index kReferenceLength = 1;
constexpr Index matched(Index order) { return 2 * order; }
constexpr Index proposed(Index order) { return 2 * order + 1; }

// The reference length that is closest to `length`. The shorter reference wins a tie.
Index closest_length(const std::vector<Symbols>& references, Index length) {
  const auto distance = [length](const Symbols& reference) {
    return std::pair(std::abs(std::ssize(reference) - length), reference.size());
  };
  return std::ssize(*std::ranges::min_element(references, {}, distance));
}

double brevity_penalty(const Counts& sums) {
  const double length = sums[kHypothesisLength];
  if (length >= sums[kReferenceLength]) return 1;
  return length > 0 ? std::exp(1 - sums[kReferenceLength] / length) : 0;
}

// sacreBLEU's names for the values of Tokenization, in their order.
constexpr const char* kTokenizationNames[] = {"13a", "intl", "zh", "char", "none"};

class Bleu : public Metric {
 public:
  explicit Bleu(const MetricOptions& options)
      : tokenization_(options.tokenizer),
        lowercase_(options.lowercase),
        order_(options.order.value_or(kDefaultOrder)) {}

  std::string name() const override { return "BLEU"; }

  std::string signature() const override {
    return fmt::format("case:{}|eff:no|tok:{}|smooth:exp{}", lowercase_ ? "lc" : "mixed",
                       kTokenizationNames[int(tokenization_)],
                       order_ == kDefaultOrder ? "" : fmt::format("|order:{}", order_));
  }

  Counts count(std::string_view hypothesis,
               std::span<const std::string_view> references) const override {
    WordSymbols symbols;
    const auto read = [&](std::string_view line) {
      return symbols(split_words(tokenize(decode(line, lowercase_), tokenization_)));
    };
    std::vector<Symbols> alternatives(references.size());
    std::ranges::transform(references, alternatives.begin(), read);
    return compare(read(hypothesis), alternatives);
  }

  double score(const Counts& sums) const override {
    double log_sum = 0;
    for (const double precision : precisions(sums)) {
      if (precision == 0) return 0;
      log_sum += std::log(precision / 100);
    }
    return brevity_penalty(sums) * 100 * std::exp(log_sum / double(order_));
  }

  std::string details(const Counts& sums) const override {
    const double length = sums[kHypothesisLength];
    const double expected = sums[kReferenceLength];
    return fmt::format("{:.1f} (BP={:.3f}, ratio={:.3f}, hyp_len={:.0f}, ref_len={:.0f})",
                       fmt::join(precisions(sums), "/"), brevity_penalty(sums),
                       expected > 0 ? length / expected : 0, length, expected);
  }

 private:
  Counts compare(SymbolsView hypothesis, const std::vector<Symbols>& references) const {
    std::vector<Ngrams> allowed(order_);
    for (const Symbols& reference : references)
      std::ranges::transform(allowed, ngrams_up_to(reference, order_), allowed.begin(), unite);

    Counts counts(proposed(order_) + 1);
    counts[kHypothesisLength] = double(hypothesis.size());
    counts[kReferenceLength] = double(closest_length(references, std::ssize(hypothesis)));
    const std::vector<Ngrams> found = ngrams_up_to(hypothesis, order_);
    for (Index n = 1; n <= order_; ++n) {
      counts[matched(n)] = double(count_common(found[n - 1], allowed[n - 1]));
      counts[proposed(n)] = double(found[n - 1].size());
    }
    return counts;
  }

  // In percent. NIST smoothing: the orders without a match count 1/2, 1/4, ... of a match.
  std::vector<double> precisions(const Counts& sums) const {
    std::vector<double> result(order_);
    if (sums[matched(1)] == 0) return result;
    double credit = 1;
    for (Index n = 1; n <= order_ && sums[proposed(n)] > 0; ++n) {
      if (sums[matched(n)] == 0) credit /= 2;
      result[n - 1] = 100 * std::max(sums[matched(n)], credit) / sums[proposed(n)];
    }
    return result;
  }

  Tokenization tokenization_;
  bool lowercase_;
  Index order_;
};

}  // namespace

const Scorer kBleu = {"bleu", {"tokenizer", "lowercase", "order"}, make_metric<Bleu>};

}  // namespace onmt::metrics
