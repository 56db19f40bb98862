// Products of unsigned bytes with an Int8Weight. Each lane of a vector sums one of the weight's
// rows, four columns at a time. The integers are exact, and the same with every instruction.

// Stores each lane as a byte, rounded and saturated.
HWY_INLINE void store_bytes(Vec x, std::uint8_t* bytes) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3  // Highway's takes five shuffles.
  constexpr __mmask16 kAll = 0xFFFF;
  const __m512i integers = _mm512_maskz_cvtps_epi32(kAll, hn::ZeroIfNegative(x).raw);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), _mm512_maskz_cvtusepi32_epi8(kAll, integers));
#else
  constexpr hn::Rebind<std::uint8_t, FloatTag> kBytes;
  hn::StoreU(hn::DemoteTo(kBytes, hn::NearestInt(x)), kBytes, bytes);
#endif
}

// Quantises one row asymmetrically. The range always holds zero, which stays exact. After ReLU, all
// 256 values are in use.
ByteScale quantize_to_bytes(const float* row, Index count, std::uint8_t* bytes) {
  Vec lows = splat(0), highs = splat(0), zeros_or_nan = splat(0);
  const auto take = [&](Vec x, Vec y) ONMT_BODY {
    lows = hn::Min(lows, hn::Min(x, y));
    highs = hn::Max(highs, hn::Max(x, y));
    zeros_or_nan = hn::MulAdd(x + y, splat(0), zeros_or_nan);
  };
  Index col = 0;
  for (; col + 2 * kLanes <= count; col += 2 * kLanes)
    take(Whole{col}.load(row), Whole{col + kLanes}.load(row));
  for_vectors(count - col, [&](auto at) ONMT_BODY { take(at.load(row + col), splat(0)); });

  const Vec low = hn::MinOfLanes(kFloats, lows);
  const Vec range = hn::Max(hn::MaxOfLanes(kFloats, highs) - low, splat(1e-30F));
  const Vec factor = splat(255 / hn::GetLane(range));
  const Vec zero = hn::Round(hn::Neg(low) * factor);
  for_vectors(count, [&](auto at) ONMT_BODY {
    store_bytes(hn::MulAdd(at.load(row), factor, zero), bytes + at.col);
  });
  return {hn::GetLane(range) * (1.F / 255) + sum_of(zeros_or_nan), hn::GetLane(zero)};
}

#if ONMT_HAS_QUAD_PRODUCTS

template <bool HasDot>
struct Int8Lanes {
  using Sum = IntegerSums;
  static constexpr Index kDepth = Int8Weight::kQuad;

  HWY_INLINE static Sum zero() { return Sum{}; }
  HWY_INLINE static Sum multiply_add(Vec a, Vec b, Sum sum) {
    return add_quads<HasDot>(Sum(a.raw), Sum(b.raw), Sum(b.raw), sum);
  }
};

double peak_loop_int8(Index rounds) {
  return has_dot_products() ? peak_loop<Int8Lanes<true>>(rounds)
                            : peak_loop<Int8Lanes<false>>(rounds);
}

constexpr Index kInt8TileRows = kLanes == 16 ? 6 : 5;
constexpr Index kInt8PanelWidth = std::max(kPanelWidth, Int8Weight::kBlockRows);
constexpr Index kInt8Vectors = kInt8PanelWidth / kLanes;

// `p` is one panel. Its last vector may be partial, which the weight's padding covers.
template <Index Rows, Index Vectors, bool HasDot>
HWY_NOINLINE void multiply_int8_tile(const Int8Product& p, Index first, const std::int8_t* ahead,
                                     Index ahead_step) {
  const Index vector_step = kLanes == 16 ? p.weight.block_bytes() : 4 * kLanes;
  const Index row_step = p.a.values.stride;
  const IntegerSums ones = IntegerSums{} + 0x10001;
  IntegerSums sums[Rows][Vectors];
  ONMT_UNROLL
  for (Index i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = IntegerSums{};

  const std::uint8_t* a = p.a.values.row(first);
  const std::int8_t* b = p.weight.data;
  const std::int8_t* const end = b + p.weight.quads() * Int8Weight::kLine;
  do {
    IntegerSums weights[Vectors];
    ONMT_UNROLL
    for (Index j = 0; j < Vectors; ++j) {
      std::memcpy(&weights[j], b + j * vector_step, sizeof(IntegerSums));
      if constexpr (kLanes == 16) __builtin_prefetch(b + j * vector_step + 8 * Int8Weight::kLine);
    }
    __builtin_prefetch(ahead, 0, 2);
    ahead += ahead_step;
    ONMT_UNROLL
    for (Index i = 0; i < Rows; ++i) {
      std::int32_t quad = 0;
      std::memcpy(&quad, a + i * row_step, sizeof(quad));
      const IntegerSums x = IntegerSums{} + quad;
      ONMT_UNROLL
      for (Index j = 0; j < Vectors; ++j)
        sums[i][j] = add_quads<HasDot>(x, weights[j], ones, sums[i][j]);
    }
    a += Int8Weight::kQuad;
  } while ((b += Int8Weight::kLine) != end);

  Vec floats[Rows][Vectors];
  ONMT_UNROLL
  for (Index k = 0; k < Rows * Vectors; ++k) {
    const Index i = k / Vectors, j = k % Vectors;
    const auto* scales = reinterpret_cast<const float*>(end + j * vector_step);
    const ByteScale row_scale = p.a.scales[first + i];
    const Vec weight_sums = Whole{Int8Weight::kBlockRows}.load(scales);
    const Vec centred = hn::NegMulAdd(splat(row_scale.zero), weight_sums,
                                      to_floats(completed(sums[i][j], weight_sums)));
    floats[i][j] = centred * Whole{0}.load(scales) * splat(row_scale.scale);
  }
  store_tile(floats, p.bias, p.out.slice(first, Rows), p.accumulate, p.applies_relu);
}

template <bool HasDot, Index... I>
constexpr auto int8_tile_kernels(std::integer_sequence<Index, I...>) {
  return std::array{&multiply_int8_tile<I / kInt8Vectors + 1, I % kInt8Vectors + 1, HasDot>...};
}

template <bool HasDot>
void multiply_int8(const Int8Product& whole) {
  static constexpr auto kTiles =
      int8_tile_kernels<HasDot>(std::make_integer_sequence<Index, kInt8TileRows * kInt8Vectors>());
  const Index tiles = ceil_div(whole.out.rows, kInt8TileRows);
  const Index line_bytes = kInt8PanelWidth * Int8Weight::kQuad;  // Of a whole panel.
  const Index step = std::min(Int8Weight::kLine, ceil_div(line_bytes, tiles));
  Int8Product p = whole;
  for (Index col = 0; col < whole.out.cols; col += kInt8PanelWidth) {
    p.out = whole.out.columns(col, std::min(kInt8PanelWidth, whole.out.cols - col));
    p.weight = whole.weight.slice(col, p.out.cols);
    p.bias = whole.bias != nullptr ? whole.bias + col : nullptr;
    const std::int8_t* next_panel = p.weight.data + p.weight.bytes();
    for (Index tile = 0, row = 0; tile < tiles; ++tile, row += kInt8TileRows) {
      const Index rows = std::min(kInt8TileRows, p.out.rows - row);
      const bool fetches = tile * step < line_bytes;
      kTiles[(rows - 1) * kInt8Vectors + ceil_div(p.out.cols, kLanes) - 1](
          p, row, fetches ? next_panel + tile * step * p.weight.lines() : p.weight.data,
          fetches ? step : 0);
    }
  }
}

#else

double peak_loop_int8(Index rounds) { return peak_loop<FloatLanes>(rounds); }

template <bool HasDot>
void multiply_int8(const Int8Product& p) {
  for (Index col = 0; col < p.out.cols; ++col)
    for (Index row = 0; row < p.out.rows; ++row) {
      const std::uint8_t* a = p.a.values.row(row);
      const std::int8_t* b = p.weight.at(col, 0);
      std::int32_t sum = 0;
      for (Index q = 0; q < p.weight.quads(); ++q, a += Int8Weight::kQuad, b += Int8Weight::kLine)
        sum += a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
      const ByteScale row_scale = p.a.scales[row];
      float x = (float(sum) - row_scale.zero * *p.weight.sum(col)) * *p.weight.scale(col) *
                row_scale.scale;
      if (p.bias != nullptr) x += p.bias[col];
      if (p.accumulate) x += p.out(row, col);
      p.out(row, col) = p.applies_relu && x < 0 ? 0 : x;
    }
}

#endif
