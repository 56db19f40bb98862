// The products of backward in 8-bit integers. Four that follow each other in depth, a quad, travel
// through panels and tiles as one float.
//
// Each row of the left operand, and each column of the right one, is scaled by its largest value
// and rounded with dither. A product is then an unbiased estimate, whose noise is far below that of
// drawing a batch. x86 wants the left operand unsigned, so it is raised by kByteZero, and each
// column's offset takes that back out of the sums.

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

constexpr float kByteZero = 128;
constexpr float kLargestByte = 126;  // Leaves room for the dither.
// The two operands' dithers advance by unrelated steps, so that their errors are unrelated.
constexpr std::uint32_t kLeftDitherStep = formulas::kColumnStep;
constexpr std::uint32_t kRightDitherStep = 0x6A09E667;

template <bool HasVnni>
struct QuadLanes {
  using Sum = IntegerSums;
  static constexpr Index kDepth = 4;

  HWY_INLINE static Sum zero() { return Sum{}; }
  HWY_INLINE static Sum multiply_add(Vec a, Vec b, Sum sum) {
    if constexpr (HasVnni) return add_quads<true>(Sum(a.raw), Sum(b.raw), Sum{}, sum);
    // add_quads<false> would saturate, so even and odd bytes are widened and multiplied apart.
    const auto x = hn::BitCast(hn::Repartition<std::uint16_t, FloatTag>(), a);
    const auto y = hn::BitCast(hn::Repartition<std::int16_t, FloatTag>(), b);
    const auto add = [&](auto left, auto right) ONMT_BODY {
      sum = Int16Lanes<false>::multiply_add(hn::BitCast(kFloats, hn::ShiftRight<8>(left)),
                                            hn::BitCast(kFloats, hn::ShiftRight<8>(right)), sum);
    };
    add(x, y);
    add(hn::ShiftLeft<8>(x), hn::ShiftLeft<8>(y));
    return sum;
  }
  HWY_INLINE static Vec result(Sum sum, const PanelProduct& p, Index row, Index col) {
    const Vec offset = p.column_offsets != nullptr ? Whole{col}.load(p.column_offsets) : splat(0);
    return (to_floats(sum) - offset) * splat(p.row_scales[row]) * Whole{col}.load(p.column_scales);
  }
};

// A sum that is not finite makes the scale, and so the product, NaN.
struct ByteScales {
  Vec scales;
  Vec factors;
  Uints seeds;

  HWY_INLINE ByteScales(Vec largest, Vec sums) {
    scales = hn::MulAdd(sums, splat(0), largest * splat(1 / kLargestByte));
    factors = hn::IfThenElseZero(largest > splat(1e-30F), splat(kLargestByte) / largest);
    seeds = hn::BitCast(kUnsigned, sums) * hn::Set(kUnsigned, formulas::kMix1);
  }
};

// Rounding the result to the nearest gives the unsigned byte.
HWY_INLINE Vec dithered(Vec x, Vec factor, Uints counters) {
  const Vec noise = hn::ConvertTo(kFloats, hn::BitCast(kIntegers, counters));
  return hn::MulAdd(x, factor, hn::MulAdd(noise, splat(0x1p-32F), splat(kByteZero)));
}

void quantize_to_quads(Floats from, Rounding /*always dithered*/, Floats quads, float* scales) {
  for (Index r = 0; r < from.rows; ++r) {
    const float* row = from.row(r);
    const float* next = from.row(std::min(r + 1, from.rows - 1));
    Vec largest = splat(0), sums = splat(0);
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      largest = hn::Max(largest, hn::Abs(at.load(row)));
      sums = sums + at.load(row);
    });
    const ByteScales scaling(hn::MaxOfLanes(kFloats, largest), splat(sum_of(sums)));
    scales[r] = hn::GetLane(scaling.scales);
    Uints counters = counters_from(hn::GetLane(scaling.seeds), 0);
    auto* bytes = reinterpret_cast<std::uint8_t*>(quads.row(r));
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      __builtin_prefetch(next + at.col);
      store_bytes(dithered(at.load(row), scaling.factors, counters), bytes + at.col);
      counters = counters + column_steps(kLanes);
    });
  }
}

// Calls store(k, at, quads) with the unsigned bytes of rows 4k to 4k + 3, for each k in turn.
// Returns the columns' sums.
template <class Store>
HWY_INLINE ColumnValues quantize_to_quad_columns(RowList from, std::uint32_t dither_step,
                                                 float* scales, Store store) {
  ColumnValues sums, largest, factors, seeds;
  read_rows(from, [&](Index, Whole at, Vec v) ONMT_BODY {
    at.store(at.load(sums.data) + v, sums.data);
    at.store(hn::Max(at.load(largest.data), hn::Abs(v)), largest.data);
  });
  for (Whole at{0}; at.col < from.cols; at.col += kLanes) {
    const ByteScales scaling(at.load(largest.data), at.load(sums.data));
    at.store(scaling.scales, scales);
    at.store(scaling.factors, factors.data);
    at.store(hn::BitCast(kFloats, scaling.seeds), seeds.data);
  }

  constexpr Index kRowsAhead = 8;
  for (Index k = 0; k < from.rows; k += 4)
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      const Whole whole{at.col};
      const Vec factor = whole.load(factors.data);
      const Uints seed = hn::BitCast(kUnsigned, whole.load(seeds.data));
      Uints quads = hn::Zero(kUnsigned);
      ONMT_UNROLL
      for (Index row = k + 3; row >= k; --row) {
        const Uints counters = seed + hn::Set(kUnsigned, std::uint32_t(row) * dither_step);
        const Vec byte = dithered(load_listed(from, row, at, kRowsAhead), factor, counters);
        // Adding 2^23 leaves the rounded byte in the float's lowest bits.
        quads = hn::OrAnd(hn::ShiftLeft<8>(quads), hn::BitCast(kUnsigned, byte + splat(0x1p23F)),
                          hn::Set(kUnsigned, 0xFF));
      }
      store(k / 4, whole, quads);
    });
  return sums;
}

template <bool HasVnni>
void pack_quad_panel(RowList from, PanelColumns to) {
  const Vec ones = hn::BitCast(kFloats, hn::Set(kUnsigned, 0x01010101));
  IntegerSums totals[kTileVectors] = {};
  quantize_to_quad_columns(
      from, kRightDitherStep, to.scales, [&](Index k, Whole at, Uints quads) ONMT_BODY {
        const Vec signed_quads =
            hn::BitCast(kFloats, hn::Xor(quads, hn::Set(kUnsigned, 0x80808080)));
        at.store(signed_quads, to.data + k * kPanelWidth);
        IntegerSums& total = totals[at.col / kLanes];
        total = QuadLanes<HasVnni>::multiply_add(ones, signed_quads, total);
      });
  for (Whole at{0}; at.col < from.cols; at.col += kLanes)
    at.store(to_floats(totals[at.col / kLanes]) * splat(kByteZero), to.offsets);
}

void pack_quad_tiles(RowList from, Tiles to, float* column_sums) {
  TileWriter writer(to, from.cols);
  float* row = nullptr;
  const ColumnValues sums = quantize_to_quad_columns(from, kLeftDitherStep, to.scales,
                                                     [&](Index k, Whole at, Uints quads) ONMT_BODY {
                                                       if (at.col == 0) row = writer.row(k);
                                                       at.store(hn::BitCast(kFloats, quads), row);
                                                     });
  writer.finish(ceil_div(from.rows, 4));
  if (column_sums != nullptr) add_scaled(1, sums.data, column_sums, from.cols);
}

template <bool HasVnni>
std::optional<ProductKernels> int8_gradient_kernels() {
  using Lanes = QuadLanes<HasVnni>;
  return {{Lanes::kDepth, multiply_panel<Lanes>, quantize_to_quads, pack_quad_panel<HasVnni>,
           pack_quad_tiles, peak_loop<Lanes>}};
}

#else

template <bool HasVnni>
std::optional<ProductKernels> int8_gradient_kernels() {
  return std::nullopt;
}

#endif
