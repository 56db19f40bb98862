// Levenshtein distance within a band around the diagonal, as TER is computed in practice. Time and
// memory are linear in the sentence's length.
#pragma once

#include <vector>

#include "onmt/base/index.h"
#include "onmt/metrics/characters.h"

namespace onmt::metrics {

struct Alignment {
  std::vector<bool> hypothesis_is_wrong;
  std::vector<bool> reference_is_missed;
  // For each prefix of the reference, the length of the hypothesis' prefix that covers it.
  std::vector<Index> covering_length;
};

// Keeps views of both sentences, which must outlive the table.
class EditTable {
 public:
  EditTable(SymbolsView hypothesis, SymbolsView reference);

  Index distance() const { return rows_.back().costs.back(); }
  // The distance for a permutation of the hypothesis. The rows of the common prefix are reused.
  Index distance_of(SymbolsView reordered) const;

  Alignment alignment() const;

 private:
  // Row i holds the costs of turning i words of the hypothesis into prefixes of the reference.
  struct Row {
    Index first = 0;
    std::vector<int> costs;

    int operator[](Index column) const;
  };

  void fill(Row& row, Index i, const Row& above, char32_t word) const;

  SymbolsView hypothesis_;
  SymbolsView reference_;
  std::vector<Row> rows_;
};

}  // namespace onmt::metrics
