// Rearranges operands into the order in which multiply.h reads them.

void pack_panel(Tensor source, float* panel) {
  constexpr Index kRowsAhead = 8;  // The processor does not foresee a stride across pages.
  for (Index k = 0; k < source.rows; ++k, panel += kPanelWidth) {
    const float* row = source.row(k);
    const float* later = source.row(std::min(k + kRowsAhead, source.rows - 1));
    for_vectors(source.cols, [&](auto at) ONMT_BODY {
      __builtin_prefetch(later + at.col);
      Whole{at.col}.store(at.load(row), panel);
    });
    std::fill(panel + round_up(source.cols, kLanes), panel + kPanelWidth, 0.F);
  }
}

// Unzipping even from odd lanes, log2(kLanes) times over, transposes a square of vectors.
HWY_INLINE void transpose([[maybe_unused]] Vec (&square)[kLanes]) {
#if HWY_TARGET != HWY_SCALAR
  ONMT_UNROLL
  for (Index span = 1; span < kLanes; span *= 2) {
    Vec unzipped[kLanes];
    ONMT_UNROLL
    for (Index i = 0; i < kLanes / 2; ++i) {
      unzipped[i] = hn::ConcatEven(kFloats, square[2 * i + 1], square[2 * i]);
      unzipped[i + kLanes / 2] = hn::ConcatOdd(kFloats, square[2 * i + 1], square[2 * i]);
    }
    ONMT_UNROLL
    for (Index i = 0; i < kLanes; ++i) square[i] = unzipped[i];
  }
#endif
}

void pack_panel_transposed(Tensor source, float* panel) {
  for (Index first = 0; first < kPanelWidth; first += kLanes) {
    for_vectors(source.cols, [&](auto at) ONMT_BODY {
      Vec square[kLanes];
      ONMT_UNROLL
      for (Index i = 0; i < kLanes; ++i)
        square[i] = first + i < source.rows ? at.load(source.row(first + i)) : splat(0);
      transpose(square);
      ONMT_UNROLL
      for (Index k = 0; k < kLanes; ++k)
        if (at.col + k < source.cols)
          Whole{first}.store(square[k], panel + (at.col + k) * kPanelWidth);
    });
  }
}

void pack_tile_row(const float* row, Index count, float* tiles, Index tile_step) {
  constexpr Index kMoved = 8;  // One instruction, where six would take two.
  Index col = 0;
  for (; col + kMoved <= count; col += kTileRows, tiles += tile_step)
    std::memcpy(tiles, row + col, kMoved * sizeof(float));
  for (; col + kTileRows <= count; col += kTileRows, tiles += tile_step)
    std::memcpy(tiles, row + col, kTileRows * sizeof(float));
  for (Index i = 0; col + i < count; ++i) tiles[i] = row[col + i];
}
