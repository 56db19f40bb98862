#include "onmt/metrics/edit_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace onmt::metrics {
namespace {

constexpr int kUnreachable = 1 << 30;
constexpr double kBandRadius = 25;

// The columns [first, end) that sacreBLEU computes in a row.
std::pair<Index, Index> band(Index row, Index hypothesis_length, Index reference_length) {
  const double slope = double(reference_length) / double(hypothesis_length);
  // A steep diagonal needs a wider band, or the bands of adjacent rows would not overlap.
  const auto radius =
      Index(slope / 2 > kBandRadius ? std::ceil(slope / 2 + kBandRadius) : kBandRadius);
  const auto diagonal = Index(double(row) * slope);
  return {std::max<Index>(0, diagonal - radius), std::min(reference_length + 1, diagonal + radius)};
}

}  // namespace

int EditTable::Row::operator[](Index column) const {
  return column >= first && column - first < std::ssize(costs) ? costs[column - first]
                                                               : kUnreachable;
}

EditTable::EditTable(SymbolsView hypothesis, SymbolsView reference)
    : hypothesis_(hypothesis), reference_(reference), rows_(hypothesis.size() + 1) {
  rows_[0].costs.resize(reference.size() + 1);
  std::iota(rows_[0].costs.begin(), rows_[0].costs.end(), 0);
  for (Index i = 1; i < std::ssize(rows_); ++i) fill(rows_[i], i, rows_[i - 1], hypothesis[i - 1]);
}

void EditTable::fill(Row& row, Index i, const Row& above, char32_t word) const {
  const auto [first, end] = band(i, std::ssize(hypothesis_), std::ssize(reference_));
  row.first = first;
  row.costs.resize(end - first);
  int diagonal = above[first - 1];
  int cost = kUnreachable;
  for (Index j = first; j < end; ++j) {
    const int substituted = diagonal + (j > 0 && word == reference_[j - 1] ? 0 : 1);
    diagonal = above[j];
    cost = std::min(std::min(substituted, diagonal + 1), cost + 1);
    row.costs[j - first] = cost;
  }
}

Index EditTable::distance_of(SymbolsView reordered) const {
  const Index shared = std::ranges::mismatch(reordered, hypothesis_).in1 - reordered.begin();
  Row above = rows_[shared];
  Row row;
  for (Index i = shared + 1; i < std::ssize(rows_); ++i) {
    fill(row, i, above, reordered[i - 1]);
    std::swap(row, above);
  }
  return above.costs.back();
}

// Ties prefer a match or substitution, then a deletion. That order decides which shifts TER tries.
Alignment EditTable::alignment() const {
  Index i = std::ssize(hypothesis_);
  Index j = std::ssize(reference_);
  Alignment result = {std::vector(i, true), std::vector(j, true), std::vector<Index>(j + 1)};
  while (i > 0 && j > 0) {
    const bool differs = hypothesis_[i - 1] != reference_[j - 1];
    if (rows_[i][j] == rows_[i - 1][j - 1] + int(differs)) {
      result.covering_length[j] = i;
      --i;
      --j;
      result.hypothesis_is_wrong[i] = differs;
      result.reference_is_missed[j] = differs;
    } else if (rows_[i][j] == rows_[i - 1][j] + 1) {
      --i;
    } else {
      result.covering_length[j] = i;
      --j;
    }
  }
  return result;
}

}  // namespace onmt::metrics
