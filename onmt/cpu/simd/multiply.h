// The innermost loops of the matrix product. A tile of kTileRows x kTileVectors sums lives in
// registers (24 of AVX-512's 32, 12 of AVX2's 16) while a panel streams past it.

constexpr Index kTileVectors = kLanes >= 16 ? 4 : 2;
constexpr Index kPanelWidth = kTileVectors * kLanes;
constexpr Index kMaxDepth = kLanes >= 16 ? 512 : 256;
constexpr Index kCacheLine = 16;  // In floats.

// Each tile prefetches its part of a PrefetchRange, so memory is read at an even pace.
struct Lookahead {
  const float* address;
  Index step;
};

template <Index Rows, Index Vectors>
HWY_INLINE void store_tile(const Vec (&sums)[Rows][Vectors], const float* bias, Floats out,
                           bool accumulate, bool applies_relu) {
  const auto store_column = [&](auto at, Index j) ONMT_BODY {
    const Vec offset = bias != nullptr ? at.load(bias) : splat(0);
    ONMT_UNROLL
    for (Index i = 0; i < Rows; ++i) {
      Vec sum = sums[i][j] + offset;
      if (accumulate) sum = sum + at.load(out.row(i));
      at.store(applies_relu ? relu(sum) : sum, out.row(i));
    }
  };
  ONMT_UNROLL
  for (Index j = 0; j < Vectors - 1; ++j) store_column(Whole{j * kLanes}, j);
  constexpr Index kLast = (Vectors - 1) * kLanes;
  if (out.cols == Vectors * kLanes)
    store_column(Whole{kLast}, Vectors - 1);
  else
    store_column(Tail{kLast, out.cols - kLast}, Vectors - 1);
}

// A tile's arithmetic in fp32. multiply_int16.h has the integer counterpart.
struct FloatLanes {
  using Sum = Vec;
  static constexpr Index kDepth = 1;

  HWY_INLINE static Sum zero() { return splat(0); }  // On NEON, Vec() is not zero.
  HWY_INLINE static Sum multiply_add(Vec a, Vec b, Sum sum) { return hn::MulAdd(a, b, sum); }
  HWY_INLINE static Vec result(Sum sum, const PanelProduct&, Index /*row*/, Index /*col*/) {
    return sum;
  }
};

template <Index Rows, Index Vectors, class Lanes>
HWY_NOINLINE void multiply_tile(const PanelProduct& p, Index tile, Lookahead ahead) {
  const Floats out = p.out.slice(tile * kTileRows, Rows);
  typename Lanes::Sum sums[Rows][Vectors];
  ONMT_UNROLL
  for (Index i = 0; i < Rows * Vectors; ++i) {
    sums[i / Vectors][i % Vectors] = Lanes::zero();
    __builtin_prefetch(out.row(i / Vectors) + i % Vectors * kLanes, 1, 2);
  }

  const float* a = p.a + tile * p.tile_step;
  const Index row_step = p.row_step;
  const Index k_step = p.k_step;
  const float* const end = p.panel + p.depth * kPanelWidth;
  if (p.depth <= 0) __builtin_unreachable();  // A path around the loop would cost registers.
#pragma GCC unroll 2
  for (const float* b = p.panel; b != end; b += kPanelWidth, a += k_step) {
    Vec weights[Vectors];
    ONMT_UNROLL
    for (Index j = 0; j < Vectors; ++j) {
      weights[j] = hn::Load(kFloats, b + j * kLanes);
      // AVX-512's panels are too large for the first-level cache.
      if constexpr (kLanes >= kCacheLine) __builtin_prefetch(b + j * kLanes + 4 * kPanelWidth);
    }
    __builtin_prefetch(ahead.address, 0, 2);
    ahead.address += ahead.step;
    ONMT_UNROLL
    for (Index i = 0; i < Rows; ++i) {
      const Vec x = splat(a[i * row_step]);
      ONMT_UNROLL
      for (Index j = 0; j < Vectors; ++j)
        sums[i][j] = Lanes::multiply_add(x, weights[j], sums[i][j]);
    }
  }

  Vec results[Rows][Vectors];
  ONMT_UNROLL
  for (Index k = 0; k < Rows * Vectors; ++k) {
    const Index i = k / Vectors, j = k % Vectors;
    results[i][j] = Lanes::result(sums[i][j], p, tile * kTileRows + i, j * kLanes);
  }
  store_tile(results, p.bias, out, p.accumulate, p.applies_relu);
}

template <class Lanes, Index... I>
constexpr auto tile_kernels(std::integer_sequence<Index, I...>) {
  return std::array{&multiply_tile<I / kTileVectors + 1, I % kTileVectors + 1, Lanes>...};
}

template <class Lanes>
void multiply_panel(const PanelProduct& p) {
  static constexpr auto kTiles =
      tile_kernels<Lanes>(std::make_integer_sequence<Index, kTileRows * kTileVectors>());
  const Index tiles = ceil_div(p.out.rows, kTileRows);
  const Index vectors = ceil_div(p.out.cols, kLanes);
  const Index step = std::min(kCacheLine, ceil_div(p.prefetch.size, tiles * p.depth));
  for (Index tile = 0; tile < tiles; ++tile) {
    const Index rows = std::min(kTileRows, p.out.rows - tile * kTileRows);
    const Index fetched = tile * step * p.depth;
    const Lookahead ahead = fetched < p.prefetch.size ? Lookahead{p.prefetch.data + fetched, step}
                                                      : Lookahead{p.panel, 0};
    kTiles[(rows - 1) * kTileVectors + vectors - 1](p, tile, ahead);
  }
}

template <class Lanes>
double peak_loop(Index rounds) {
  constexpr Index kSums = kTileRows * kTileVectors;
  static volatile float opaque = 0.5F;  // Keeps the compiler from doing the work.
  typename Lanes::Sum sums[kSums];
  ONMT_UNROLL
  for (auto& sum : sums) sum = Lanes::multiply_add(splat(opaque), splat(opaque), Lanes::zero());
  const Vec factor = splat(opaque);
  for (Index round = 0; round < rounds; ++round) {
    ONMT_UNROLL
    for (auto& sum : sums) sum = Lanes::multiply_add(factor, factor, sum);
  }
  ONMT_UNROLL
  for (const auto sum : sums) [[maybe_unused]]
    const volatile auto kept = std::bit_cast<std::array<std::uint32_t, kLanes>>(sum)[0];
  return 2.0 * Lanes::kDepth * kLanes * kSums * double(rounds);
}
