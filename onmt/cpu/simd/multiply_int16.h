// Products of 16-bit integers. x86 multiplies and adds a pair of them in the lane of one float, so
// they travel through panels and tiles as floats of half the depth.
//
// Each row of the left operand, and each column of the right one, gets the same Euclidean length.
// By Cauchy and Schwarz, no sum of products can then pass 32 bits, whatever the depth.

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

constexpr bool kMayHaveVnni = true;
bool has_vnni() {
  return kLanes == 16 ? __builtin_cpu_supports("avx512vnni") : __builtin_cpu_supports("avxvnni");
}

// The compiler's own type: with Highway's, it keeps each sum twice, in two types.
using IntegerSums = std::int32_t __attribute__((vector_size(kLanes * sizeof(float))));

HWY_INLINE Vec to_floats(IntegerSums sums) {
  asm volatile("" : "+v"(sums));  // Otherwise GCC copies the sums in every round of their loop.
  return {__builtin_convertvector(sums, decltype(Vec::raw))};
}

// Assembly spares compiling every kernel once more, for one instruction.
template <bool HasVnni>
struct Int16Lanes {
  using Sum = IntegerSums;
  static constexpr Index kDepth = 2;

  HWY_INLINE static Sum zero() { return Sum{}; }
  HWY_INLINE static Sum multiply_add(Vec a, Vec b, Sum sum) {
    Sum products;
    if constexpr (HasVnni && kLanes == 16)
      asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a.raw), "v"(b.raw));
    else if constexpr (HasVnni)
      asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(a.raw), "x"(b.raw));
    else
      asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
          : "+v"(sum), "=&v"(products)
          : "v"(a.raw), "v"(b.raw));
    return sum;
  }
  HWY_INLINE static Vec result(Sum sum, const PanelProduct& p, Index row, Index col) {
    return to_floats(sum) * splat(p.row_scales[row]) * Whole{col}.load(p.column_scales);
  }
};

// Quantisation scales, from sums of squares. A sum that is not finite makes the product so too.
struct Scales {
  Vec scales;
  Vec factors;  // To fixed point, with 16 bits of fraction.
  Uints seeds;

  HWY_INLINE explicit Scales(Vec squares) {
    constexpr float kLength = 32000;
    const Vec lengths = hn::Sqrt(squares);
    scales = lengths * splat(1 / kLength);
    factors = hn::IfThenElseZero(lengths > splat(0), splat(0x1p16F * kLength) / lengths);
    seeds = hn::BitCast(kUnsigned, squares) * hn::Set(kUnsigned, formulas::kMix1);
  }
};

// Rounds fixed-point values into the upper 16 bits of each lane. `offsets` are fractions of 2^32,
// added before truncation.
HWY_INLINE Uints rounded(Vec fixed_point, Uints offsets) {
  const IntegerSums integers = __builtin_convertvector(fixed_point.raw, IntegerSums);
  return Uints{decltype(Uints::raw)(integers)} + hn::ShiftRight<16>(offsets);
}

HWY_INLINE Vec squares_by_row(Floats rows) {
  HWY_ALIGN float squares[kLanes * kLanes] = {};
  for (Index i = 0; i < rows.rows; ++i) {
    const float* row = rows.row(i);
    Vec even = splat(0), odd = even;
    for_vectors(rows.cols, [&](auto at) ONMT_BODY {
      const Vec sum = hn::MulAdd(at.load(row), at.load(row), even);
      even = odd;
      odd = sum;
    });
    Whole{i * kLanes}.store(even + odd, squares);
  }
  return sum_each(squares);
}

HWY_INLINE void quantize_row(const float* row, Index count, Vec factor, Uints offsets, Uints step,
                             float* pairs) {
  constexpr hn::Repartition<std::uint16_t, FloatTag> kHalves;
  const auto paired = [&](Vec low, Vec high) ONMT_BODY {
    const auto first = hn::BitCast(kHalves, rounded(low * factor, offsets));
    const auto second = hn::BitCast(kHalves, rounded(high * factor, offsets + step));
    offsets = offsets + step + step;
    return hn::BitCast(kFloats, hn::ConcatOdd(kHalves, second, first));
  };
  Index col = 0;
  for (; col + 2 * kLanes <= count; col += 2 * kLanes)
    Whole{col / 2}.store(paired(Whole{col}.load(row), Whole{col + kLanes}.load(row)), pairs);
  if (const Index left = count - col; left > 0) {
    const Tail low{col, std::min(left, kLanes)}, high{col + low.count, left - low.count};
    Tail{col / 2, ceil_div(left, 2)}.store(paired(low.load(row), high.load(row)), pairs);
  }
}

// Quantises kLanes rows at a time, so that they share one square root and one division.
void quantize(Floats from, Rounding rounding, Floats pairs, float* scales) {
  const bool dithers = rounding == Rounding::dithered;
  for (Index first = 0; first < from.rows; first += kLanes) {
    const Floats rows = from.slice(first, std::min(kLanes, from.rows - first));
    const Scales scaling(squares_by_row(rows));
    HWY_ALIGN float factors[kLanes];
    HWY_ALIGN std::uint32_t seeds[kLanes];
    hn::Store(scaling.factors, kFloats, factors);
    hn::Store(scaling.seeds, kUnsigned, seeds);
    Tail{first, rows.rows}.store(scaling.scales, scales);
    for (Index i = 0; i < rows.rows; ++i)
      quantize_row(rows.row(i), rows.cols, splat(factors[i]),
                   dithers ? counters_from(seeds[i], 0) : hn::Set(kUnsigned, 1U << 31),
                   column_steps(dithers ? kLanes : 0), pairs.row(first + i));
  }
}

// Pairs each even row with the next, dithered, into destination(k). Returns the columns' sums.
template <class Destination>
HWY_INLINE ColumnValues quantize_columns(RowList from, float* scales, Destination destination) {
  ColumnValues sums, squares, factors, seeds;
  read_rows(from, [&](Index, Whole at, Vec v) ONMT_BODY {
    at.store(at.load(sums.data) + v, sums.data);
    at.store(hn::MulAdd(v, v, at.load(squares.data)), squares.data);
  });
  for (Whole at{0}; at.col < from.cols; at.col += kLanes) {
    const Scales scaling(at.load(squares.data));
    at.store(scaling.scales, scales);
    at.store(scaling.factors, factors.data);
    at.store(hn::BitCast(kFloats, scaling.seeds), seeds.data);
  }

  static constexpr ColumnValues kZeros;
  for (Index k = 0; k < from.rows; k += 2) {
    const float* even = from.row(k);
    const float* odd = k + 1 < from.rows ? from.row(k + 1) : kZeros.data;
    const Uints even_steps = column_steps(k), odd_steps = column_steps(k + 1);
    float* pairs = destination(k / 2);
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      const Whole whole{at.col};
      const Vec factor = whole.load(factors.data);
      const Uints seed = hn::BitCast(kUnsigned, whole.load(seeds.data));
      const Uints low = hn::ShiftRight<16>(rounded(at.load(even) * factor, seed + even_steps));
      const Uints high = rounded(at.load(odd) * factor, seed + odd_steps);
      whole.store(hn::BitCast(kFloats, hn::OrAnd(low, high, hn::Set(kUnsigned, 0xFFFF0000))),
                  pairs);
    });
  }
  return sums;
}

void pack_int16_columns(RowList from, PanelColumns to) {
  quantize_columns(from, to.scales, [&](Index k) ONMT_BODY { return to.data + k * kPanelWidth; });
}

void pack_int16_tiles(RowList from, Tiles to, float* column_sums) {
  TileWriter writer(to, from.cols);
  const ColumnValues sums =
      quantize_columns(from, to.scales, [&](Index k) ONMT_BODY { return writer.row(k); });
  writer.finish(ceil_div(from.rows, 2));
  if (column_sums != nullptr) add_scaled(1, sums.data, column_sums, from.cols);
}

template <bool HasVnni>
std::optional<ProductKernels> int16_kernels() {
  using Lanes = Int16Lanes<HasVnni>;
  return {{Lanes::kDepth, multiply_panel<Lanes>, quantize, pack_int16_columns, pack_int16_tiles,
           peak_loop<Lanes>}};
}

#else

constexpr bool kMayHaveVnni = false;
bool has_vnni() { return false; }

template <bool HasVnni>
std::optional<ProductKernels> int16_kernels() {
  return std::nullopt;
}

#endif
