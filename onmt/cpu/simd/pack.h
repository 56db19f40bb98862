// Rearranges operands into the order in which multiply.h reads them.

// Calls body(k, at, vector) along each row. It prefetches, as the hardware stops at a page's end.
template <class Rows, class Body>
HWY_INLINE void read_rows(Rows from, Body body) {
  constexpr Index kRowsAhead = 8;
  for (Index k = 0; k < from.rows; ++k) {
    const float* row = from.row(k);
    const float* later = from.row(std::min(k + kRowsAhead, from.rows - 1));
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      __builtin_prefetch(later + at.col);
      body(k, Whole{at.col}, at.load(row));
    });
  }
}

void pack_panel(Floats source, float* panel) {
  read_rows(source,
            [&](Index k, Whole at, Vec v) ONMT_BODY { at.store(v, panel + k * kPanelWidth); });
  for (Whole at{round_up(source.cols, kLanes)}; at.col < kPanelWidth; at.col += kLanes)
    for (Index k = 0; k < source.rows; ++k) at.store(splat(0), panel + k * kPanelWidth);
}

void pack_columns(RowList from, PanelColumns to) {
  read_rows(from,
            [&](Index k, Whole at, Vec v) ONMT_BODY { at.store(v, to.data + k * kPanelWidth); });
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

void pack_panel_transposed(Floats source, float* panel) {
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

// A float for each column of a RowList.
struct alignas(64) ColumnValues {
  float data[kMaxGradientBlockRows + kCacheLine] = {};
};

// Writes rows into tiles. Each row first waits in a ring buffer, because a load that spans two
// fresh stores would stall.
class TileWriter {
 public:
  HWY_INLINE TileWriter(Tiles tiles, Index cols) : tiles_(tiles), cols_(cols) {}

  // Rows are asked for in order.
  HWY_INLINE float* row(Index k) {
    if (k >= kWaiting) spread(k - kWaiting);
    return ring_[k % kWaiting].data;
  }
  HWY_INLINE void finish(Index rows) {
    for (Index k = std::max<Index>(rows - kWaiting, 0); k < rows; ++k) spread(k);
  }

 private:
  static constexpr Index kWaiting = 4;

  HWY_INLINE void spread(Index k) {
    constexpr Index kMoved = 8;  // One instruction, where six would take two.
    const float* row = ring_[k % kWaiting].data;
    float* to = tiles_.data + k * kTileRows;
    for (Index col = 0; col < cols_; col += kTileRows, to += tiles_.step)
      std::memcpy(to, row + col, kMoved * sizeof(float));
  }

  Tiles tiles_;
  Index cols_;
  ColumnValues ring_[kWaiting];
};

void pack_tiles(RowList from, Tiles to, float* column_sums) {
  TileWriter writer(to, from.cols);
  ColumnValues sums;
  float* row = nullptr;
  read_rows(from, [&](Index k, Whole at, Vec v) ONMT_BODY {
    if (at.col == 0) row = writer.row(k);
    at.store(v, row);
    at.store(at.load(sums.data) + v, sums.data);
  });
  writer.finish(from.rows);
  if (column_sums != nullptr) add_scaled(1, sums.data, column_sums, from.cols);
}
