// Products on AMX, in int8 and bf16. Tiles 0 to 3 hold 32 x 32 sums, tiles 4 and 5 the left
// operand, and tiles 6 and 7 a panel of the weight, which stays in the first-level cache while all
// rows pass. While the tiles multiply, the vector units finish the previous 32 x 32 sums.

constexpr Index kAmxPanel = 2 * kAmxRows;
constexpr Index kAmxTileBytes = kAmxRows * kAmxRowBytes;

// A step is 64 bytes of each row's depth.
struct AmxOperands {
  const std::byte* a;
  Index a_stride;
  const std::byte* weight;  // Blocks of 16 columns.
  Index block_bytes;
  Index steps;
  Index last_lines;  // Those that the weight has of the last step's 16.
};

// Turns sums into results, a row at a time.
template <bool IsInt8>
struct AmxEpilogue {
  Floats out;
  const float* bias;
  bool accumulate;
  bool applies_relu;
  const ByteScale* row_scales = nullptr;  // These two are for int8.
  Int8Weight weight{};

  HWY_INLINE void finish_row(const float* sums, Index row, Index col) const {
    float* to = &out(row, col);
    const auto finish = [&](auto at) ONMT_BODY {
      Vec x = Whole{at.col}.load(sums);
      if constexpr (IsInt8) {
        const float* scales = weight.scale(0) + at.col % kAmxRows +
                              std::size_t(col + at.col) / kAmxRows * (weight.block_bytes() / 4);
        x = hn::NegMulAdd(splat(row_scales[row].zero), Whole{kAmxRows}.load(scales),
                          hn::ConvertTo(kFloats, hn::BitCast(kIntegers, x)));
        x = x * Whole{0}.load(scales) * splat(row_scales[row].scale);
      }
      x = x + (bias != nullptr ? at.load(bias + col) : splat(0));
      if (accumulate) x = x + at.load(to);
      at.store(applies_relu ? relu(x) : x, to);
    };
    if (col + kAmxPanel > out.cols) return for_vectors(out.cols - col, finish);
    ONMT_UNROLL
    for (Index i = 0; i < kAmxPanel; i += kLanes) finish(Whole{i});
  }
};

// The second tile of rows or of columns is left out if it lies beyond the result.
template <bool IsInt8, class Unit>
HWY_INLINE void multiply_step(Unit& unit, const std::byte* a, Index a_stride, const std::byte* b,
                              Index block_bytes, bool is_tall, bool is_wide) {
  unit.template stream<4>(a, a_stride);
  unit.template load<6>(b, kAmxRowBytes);
  unit.template multiply<IsInt8, 0, 4, 6>();
  if (is_wide) {
    unit.template load<7>(b + block_bytes, kAmxRowBytes);
    unit.template multiply<IsInt8, 1, 4, 7>();
  }
  if (!is_tall) return;
  unit.template stream<5>(a + kAmxRows * a_stride, a_stride);
  unit.template multiply<IsInt8, 2, 5, 6>();
  if (is_wide) unit.template multiply<IsInt8, 3, 5, 7>();
}

template <class Unit>
HWY_INLINE void clear_sums(Unit& unit) {
  unit.template zero<0>();
  unit.template zero<1>();
  unit.template zero<2>();
  unit.template zero<3>();
}

template <class Unit>
HWY_INLINE void store_sums(Unit& unit, float* sums, bool is_tall, bool is_wide) {
  float* lower = sums + kAmxRows * kAmxPanel;
  unit.template store<0>(sums, kAmxPanel);
  if (is_wide) unit.template store<1>(sums + kAmxRows, kAmxPanel);
  if (is_tall) unit.template store<2>(lower, kAmxPanel);
  if (is_tall && is_wide) unit.template store<3>(lower + kAmxRows, kAmxPanel);
}

template <class Unit, bool IsInt8>
HWY_NOINLINE void multiply_on_amx(const AmxOperands p, const AmxEpilogue<IsInt8> epilogue) {
  const Floats out = epilogue.out;
  const Index rows_per_step = ceil_div(kAmxPanel, p.steps);
  const Index lines_per_step = ceil_div(kAmxRows, ceil_div(out.rows, kAmxPanel));
  const Index whole_steps = p.last_lines == kAmxRows ? p.steps : p.steps - 1;
  alignas(64) float sums[kAmxPanel * kAmxPanel];
  alignas(64) std::byte last_step[2 * kAmxTileBytes];
  if (whole_steps < p.steps) std::ranges::fill(last_step, std::byte{});

  Index next_row = 0, end_row = 0, sums_col = 0;  // The part of `out` that `sums` still holds.
  const auto finish_rows = [&](Index count) ONMT_BODY {
    for (const Index end = std::min(next_row + count, end_row); next_row < end; ++next_row)
      epilogue.finish_row(sums + std::size_t(next_row) % kAmxPanel * kAmxPanel, next_row, sums_col);
  };

  Unit unit;
  for (Index col = 0; col < out.cols; col += kAmxPanel) {
    const bool is_wide = col + kAmxRows < out.cols;
    const std::byte* panel = p.weight + col / kAmxRows * p.block_bytes;
    for (Index block = 0; block <= Index(is_wide) && whole_steps < p.steps; ++block)
      std::memcpy(last_step + block * kAmxTileBytes,
                  panel + block * p.block_bytes + whole_steps * kAmxTileBytes,
                  p.last_lines * kAmxRowBytes);

    const std::byte* ahead = panel + 2 * p.block_bytes;
    const std::byte* const end_of_ahead = ahead + p.steps * kAmxTileBytes + 2 * kAmxRowBytes;
    for (Index row = 0; row < out.rows; row += kAmxPanel) {
      const bool is_tall = row + kAmxRows < out.rows;
      const Index end = std::min(row + kAmxPanel, out.rows);
      clear_sums(unit);
      for (Index step = 0, fetched = row; step < p.steps; ++step) {
        const bool is_whole = step < whole_steps;
        multiply_step<IsInt8>(unit, p.a + row * p.a_stride + step * kAmxRowBytes, p.a_stride,
                              is_whole ? panel + step * kAmxTileBytes : last_step,
                              is_whole ? p.block_bytes : kAmxTileBytes, is_tall, is_wide);
        for (Index i = 0; i < lines_per_step && ahead < end_of_ahead; ++i, ahead += kAmxRowBytes) {
          __builtin_prefetch(ahead, 0, 2);
          __builtin_prefetch(ahead + p.block_bytes, 0, 2);
        }
        for (Index i = 0; i < rows_per_step && fetched < end; ++i, ++fetched) {
          __builtin_prefetch(&out(fetched, col), 1, 2);
          __builtin_prefetch(&out(fetched, col) + kAmxRows, 1, 2);
        }
        finish_rows(rows_per_step);
      }
      store_sums(unit, sums, is_tall, is_wide);
      next_row = row, end_row = end, sums_col = col;
    }
  }
  finish_rows(kAmxPanel);
}

template <class Unit>
void multiply_int8_on_amx(const Int8Product& p) {
  const Index steps = ceil_div(p.weight.quads(), kAmxRows);
  multiply_on_amx<Unit, true>(
      {reinterpret_cast<const std::byte*>(p.a.values.data), p.a.values.stride,
       reinterpret_cast<const std::byte*>(p.weight.data), p.weight.block_bytes(), steps,
       p.weight.quads() - (steps - 1) * kAmxRows},
      {p.out, p.bias, p.accumulate, p.applies_relu, p.a.scales, p.weight});
}

template <class Unit>
void multiply_bf16_on_amx(const Bf16Product& p) {
  const Partition parts(p.weight.pairs, kMaxBf16Depth / 2, kAmxRows);
  for (Index part = 0; part < parts.count(); ++part) {
    const Index first = parts.begin(part);
    multiply_on_amx<Unit, false>(
        {reinterpret_cast<const std::byte*>(p.a.data + first), 4 * p.a.stride,
         reinterpret_cast<const std::byte*>(p.weight.at(first, 0)), 4 * p.weight.block_floats(),
         parts.size(part) / kAmxRows, kAmxRows},
        {p.out, part == 0 ? p.bias : nullptr, p.accumulate || part > 0,
         p.applies_relu && part + 1 == parts.count()});
  }
}

template <class Unit, bool IsInt8>
double peak_loop_on_amx(Index rounds) {
  Unit unit;
  for (Index round = 0; round < rounds / 4; ++round) {
    unit.template multiply<IsInt8, 0, 4, 6>();
    unit.template multiply<IsInt8, 1, 4, 7>();
    unit.template multiply<IsInt8, 2, 5, 6>();
    unit.template multiply<IsInt8, 3, 5, 7>();
  }
  return double(rounds) * 2 * kAmxRows * kAmxTileBytes / (IsInt8 ? 1 : 2);
}
