#include "onmt/metrics/ngrams.h"

#include <algorithm>
#include <iterator>

namespace onmt::metrics {

std::vector<Ngrams> ngrams_up_to(SymbolsView symbols, Index max_order) {
  // The prefixes of sorted windows are sorted too, so one sort serves every order.
  Ngrams windows;
  for (Index i = 0; i < std::ssize(symbols); ++i) windows.push_back(symbols.substr(i, max_order));
  std::ranges::sort(windows);

  std::vector<Ngrams> by_order(max_order);
  for (Index n = 1; n <= max_order; ++n) {
    by_order[n - 1].reserve(windows.size());
    for (const SymbolsView window : windows)
      if (std::ssize(window) >= n) by_order[n - 1].push_back(window.substr(0, n));
  }
  return by_order;
}

Ngrams unite(const Ngrams& a, const Ngrams& b) {
  Ngrams united;
  std::ranges::set_union(a, b, std::back_inserter(united));
  return united;
}

Index count_common(const Ngrams& a, const Ngrams& b) {
  Ngrams common;
  std::ranges::set_intersection(a, b, std::back_inserter(common));
  return std::ssize(common);
}

}  // namespace onmt::metrics
