#include "onmt/search/token_sampling.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace onmt {

Index TokenSampling::operator()(std::span<const float> logits, Random& random) const {
  std::vector<Index> words;
  for (Index i = 0; i < std::ssize(logits); ++i)
    if (std::isfinite(logits[i])) words.push_back(i);
  if (words.empty()) return -1;
  const auto logit_of = [&](Index i) { return logits[i]; };
  const Index best = std::ranges::max(words, {}, logit_of);
  if (temperature == 0) return best;

  if (top_k > 0 || top_p > 0) std::ranges::stable_sort(words, std::greater(), logit_of);
  if (top_k > 0) words.resize(std::min(top_k, std::ssize(words)));
  std::vector<double> totals;
  totals.reserve(words.size());
  double total = 0;
  for (const Index i : words) {
    total += std::exp((logits[i] - logits[best]) / temperature);
    totals.push_back(total);
  }
  if (top_p > 0) total = *std::ranges::lower_bound(totals, top_p * total);

  const auto drawn =
      std::ranges::upper_bound(totals, total * double(random.next() >> 11) * 0x1p-53);
  return drawn != totals.end() ? words[drawn - totals.begin()] : best;
}

}  // namespace onmt
