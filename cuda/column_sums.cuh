// Sums down the columns of a matrix, in a fixed order. A tall and narrow matrix would keep few
// blocks busy, so its rows are summed in parts first.
#pragma once

#include "cuda/reduce.cuh"
#include "onmt/tensor/tensor.h"

namespace onmt::cuda {

// Each row of `sums` is for one part of the rows.
template <class Term>
struct SumStripOfPart {
  Term term;
  Index rows;
  Floats sums;
  bool accumulate;

  __device__ void operator()(Index block) const {
    const Index part = block % sums.rows, first = rows * part / sums.rows;
    sum_strip(
        block / sums.rows, rows * (part + 1) / sums.rows - first, sums.cols,
        [&](Index row, Index col) { return term(first + row, col); },
        [&](Index col, float sum) { sums(part, col) = accumulate ? sums(part, col) + sum : sum; });
  }
};

struct PartialSumTerm {
  Floats sums;

  __device__ float operator()(Index part, Index col) const { return sums(part, col); }
};

// total[0, col] += term(row, col) for every row.
template <class Term>
void add_column_sums(const Queue& queue, const char* doing, Index rows, const Term& term,
                     Floats total) {
  constexpr Index kMinPartRows = 128;
  const Index strips = ceil_div(total.cols, kWarp);
  const auto sum_into = [&](const auto& of, Index count, Floats sums, bool accumulate) {
    for_rows(queue, doing, strips * sums.rows, kWarp * ceil_div(count / sums.rows, 8),
             SumStripOfPart<std::decay_t<decltype(of)>>{of, count, sums, accumulate});
  };
  const Index parts =
      std::min(rows / kMinPartRows, Queue::kPartialSums / std::max<Index>(strips * kWarp, 1));
  if (parts < 4) return sum_into(term, rows, total, true);
  const Floats partial{queue.partial_sums(), parts, total.cols};
  sum_into(term, rows, partial, false);
  sum_into(PartialSumTerm{partial}, parts, total, true);
}

}  // namespace onmt::cuda
