// Rounds operands to bf16, and arranges them as multiply_amx.h reads them. Padding is zeros.

// The pairs from `first` on, of a row of `count` floats.
template <class Unit>
HWY_INLINE Vec pairs_of_row(const float* row, Index count, Index first) {
  const Index col = 2 * first, left = count - col;
  if (left >= 2 * kLanes)
    return Unit::adjacent_pairs(Whole{col}.load(row), Whole{col + kLanes}.load(row));
  if (left <= 0) return splat(0);
  const Tail low{col, std::min(left, kLanes)}, high{col + low.count, left - low.count};
  return Unit::adjacent_pairs(low.load(row), high.load(row));
}

template <class Unit>
void round_rows(Floats from, Floats pairs) {
  for (Index row = 0; row < from.rows; ++row) {
    const float* later = from.row(std::min(row + 2, from.rows - 1));
    for (Whole at{0}; at.col < pairs.cols; at.col += kLanes) {
      __builtin_prefetch(later + 2 * at.col, 0, 2);
      __builtin_prefetch(later + 2 * at.col + kLanes, 0, 2);
      at.store(pairs_of_row<Unit>(from.row(row), from.cols, at.col), pairs.row(row));
    }
  }
}

template <class Unit>
void pack_bf16_rows(Floats from, Bf16Weight to) {
  for (Index first = 0; first < round_up(from.rows, kAmxRows); first += kLanes)
    for (Index pair = 0; pair < to.pairs; pair += kLanes) {
      Vec square[kLanes];
      ONMT_UNROLL
      for (Index i = 0; i < kLanes; ++i)
        square[i] = first + i < from.rows ? pairs_of_row<Unit>(from.row(first + i), from.cols, pair)
                                          : splat(0);
      transpose(square);
      float* line = to.at(pair, first);
      ONMT_UNROLL
      for (Index i = 0; i < kLanes; ++i) Whole{i * kAmxRows}.store(square[i], line);
    }
}

// A row of the list, or zeros past its end. It prefetches the row that is `ahead` further on.
template <class At>
HWY_INLINE Vec load_listed(const RowList& from, Index row, At at, Index ahead) {
  if (row + ahead < from.rows) __builtin_prefetch(from.row(row + ahead) + at.col, 0, 2);
  return row < from.rows ? at.load(from.row(row)) : splat(0);
}

template <class Unit>
void pack_bf16_columns(RowList from, Bf16Weight to) {
  constexpr Index kRowsAhead = 8;
  for (Index pair = 0; pair < to.pairs; ++pair) {
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      Whole{0}.store(Unit::interleaved_pairs(load_listed(from, 2 * pair, at, kRowsAhead),
                                             load_listed(from, 2 * pair + 1, at, kRowsAhead)),
                     to.at(pair, at.col));
    });
    for (Index col = round_up(from.cols, kLanes); col % kAmxRows != 0; col += kLanes)
      Whole{0}.store(splat(0), to.at(pair, col));
  }
}

template <class Unit>
void round_columns(RowList from, Floats pairs, float* column_sums) {
  for (Whole first{0}; first.col < pairs.cols; first.col += kLanes)
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      Vec square[kLanes], sum = splat(0);
      ONMT_UNROLL
      for (Index i = 0; i < kLanes; ++i) {
        const Vec even = load_listed(from, 2 * (first.col + i), at, 2 * kLanes);
        const Vec odd = load_listed(from, 2 * (first.col + i) + 1, at, 2 * kLanes);
        sum = sum + (even + odd);
        square[i] = Unit::interleaved_pairs(even, odd);
      }
      if (column_sums != nullptr) at.store(at.load(column_sums) + sum, column_sums);
      transpose(square);
      ONMT_UNROLL
      for (Index i = 0; i < kLanes; ++i) first.store(square[i], pairs.row(at.col + i));
    });
}

template <class Unit>
AmxKernels amx_kernels() {
  return {multiply_int8_on_amx<Unit>,   multiply_bf16_on_amx<Unit>,   round_rows<Unit>,
          round_columns<Unit>,          pack_bf16_rows<Unit>,         pack_bf16_columns<Unit>,
          peak_loop_on_amx<Unit, true>, peak_loop_on_amx<Unit, false>};
}
