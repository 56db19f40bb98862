// N-grams as sorted multisets, in which clipped counting is an intersection.
#pragma once

#include <vector>

#include "onmt/base/index.h"
#include "onmt/metrics/characters.h"

namespace onmt::metrics {

using Ngrams = std::vector<SymbolsView>;

// Element n - 1 holds the n-grams. They point into `symbols`.
std::vector<Ngrams> ngrams_up_to(SymbolsView symbols, Index max_order);

// Each n-gram as often as the side that has more of it.
Ngrams unite(const Ngrams& a, const Ngrams& b);

// Counts each n-gram as often as the side that has fewer of it.
Index count_common(const Ngrams& a, const Ngrams& b);

}  // namespace onmt::metrics
