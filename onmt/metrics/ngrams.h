// N-grams as sorted multisets, in which clipped counting is an intersection.
#pragma once

#include <vector>

#include "onmt/base/index.h"
#include "onmt/metrics/characters.h"

namespace onmt::metrics {

using Ngrams = std::vector<SymbolsView>;

// Element n - 1 holds the n-grams. They point into `symbols`.
std::vector<Ngrams> ngrams_up_to(SymbolsView symbols, Index max_order);

// The multiset union: each n-gram with the larger of its two counts.
Ngrams unite(const Ngrams& a, const Ngrams& b);

// The size of the multiset intersection.
Index count_common(const Ngrams& a, const Ngrams& b);

}  // namespace onmt::metrics
