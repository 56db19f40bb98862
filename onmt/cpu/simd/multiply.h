// The innermost loops of the matrix product. A tile of kTileRows x kTileVectors sums lives in
// registers (24 of AVX-512's 32, 12 of AVX2's 16) while a panel streams past it.

constexpr Index kTileVectors = kLanes >= 16 ? 4 : 2;
constexpr Index kPanelWidth = kTileVectors * kLanes;
constexpr Index kMaxDepth = kLanes >= 16 ? 512 : 256;
// An integer product needs a register on its way to the sum, which AVX2's full tile lacks.
template <bool IsInt16>
constexpr Index kRowsAtOnce = IsInt16 && kLanes < 16 ? 4 : kTileRows;

constexpr Index kCacheLine = 16;  // In floats.

// Each tile fetches its share of the next panel, so memory is read at an even pace.
struct Lookahead {
  const float* address;
  Index step;
};

template <Index Rows, Index Vectors>
HWY_INLINE void store_tile(const Vec (&sums)[Rows][Vectors], const float* bias, Tensor out,
                           bool accumulate, bool is_rectified) {
  const auto store_column = [&](auto at, Index j) ONMT_BODY {
    const Vec offset = bias != nullptr ? at.load(bias) : splat(0);
    ONMT_UNROLL
    for (Index i = 0; i < Rows; ++i) {
      Vec sum = sums[i][j] + offset;
      if (accumulate) sum = sum + at.load(out.row(i));
      at.store(is_rectified ? relu(sum) : sum, out.row(i));
    }
  };
  ONMT_UNROLL
  for (Index j = 0; j < Vectors - 1; ++j) store_column(Whole{j * kLanes}, j);
  constexpr Index kLast = (Vectors - 1) * kLanes;
  if (out.cols == Vectors * kLanes)
    store_column(Whole{kLast}, Vectors - 1);
  else
    store_column(Ragged{kLast, out.cols - kLast}, Vectors - 1);
}

template <Index Rows, Index Vectors, class Integers>
HWY_INLINE void store_integer_tile(const Integers (&sums)[Rows][Vectors], const PanelProduct& p,
                                   Index tile, Tensor out) {
  Vec floats[Rows][Vectors];
  ONMT_UNROLL
  for (Index k = 0; k < Rows * Vectors; ++k) {
    const Index i = k / Vectors;
    const Index j = k % Vectors;
    floats[i][j] = to_floats(sums[i][j]) * splat(p.row_units[tile * kRowsAtOnce<true> + i]) *
                   Whole{j * kLanes}.load(p.column_units);
  }
  store_tile(floats, p.bias, out, p.accumulate, p.is_rectified);
}

HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sums) { return hn::MulAdd(a, b, sums); }

template <Index Rows, Index Vectors, bool IsInt16>
HWY_NOINLINE void multiply_tile(const PanelProduct& p, Index tile, Lookahead ahead) {
  const Tensor out = p.out.slice(tile * kRowsAtOnce<IsInt16>, Rows);
  using Sums = std::conditional_t<IsInt16, IntegerSums, Vec>;
  Sums sums[Rows][Vectors];
  ONMT_UNROLL
  for (Index i = 0; i < Rows * Vectors; ++i) {
    sums[i / Vectors][i % Vectors] = Sums();
    __builtin_prefetch(out.row(i / Vectors) + i % Vectors * kLanes, 1, 2);
  }

  const float* a = p.a + tile * (IsInt16 ? kRowsAtOnce<true> * p.row_step : p.tile_step);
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
      for (Index j = 0; j < Vectors; ++j) sums[i][j] = multiply_add(x, weights[j], sums[i][j]);
    }
  }
  if constexpr (IsInt16)
    store_integer_tile(sums, p, tile, out);
  else
    store_tile(sums, p.bias, out, p.accumulate, p.is_rectified);
}

using TileKernel = void (*)(const PanelProduct&, Index, Lookahead);

template <bool IsInt16, Index... I>
constexpr std::array<TileKernel, sizeof...(I)> tile_kernels(std::integer_sequence<Index, I...>) {
  return {multiply_tile<I / kTileVectors + 1, I % kTileVectors + 1, IsInt16>...};
}

template <bool IsInt16>
void multiply_tiles(const PanelProduct& p) {
  constexpr Index kRows = kRowsAtOnce<IsInt16>;
  static constexpr auto kTiles =
      tile_kernels<IsInt16>(std::make_integer_sequence<Index, kRows * kTileVectors>());
  const Index tiles = ceil_div(p.out.rows, kRows);
  const Index vectors = ceil_div(p.out.cols, kLanes);
  const Index step = std::min(kCacheLine, ceil_div(kPanelWidth, tiles));
  for (Index tile = 0; tile < tiles; ++tile) {
    const Index rows = std::min(kRows, p.out.rows - tile * kRows);
    const Lookahead ahead = tile * step < kPanelWidth
                                ? Lookahead{p.next_panel + tile * step * p.depth, step}
                                : Lookahead{p.panel, 0};
    kTiles[(rows - 1) * kTileVectors + vectors - 1](p, tile, ahead);
  }
}

void multiply_panel(const PanelProduct& p) {
  if (p.row_units != nullptr) return multiply_tiles<kHasInt16>(p);
  multiply_tiles<false>(p);
}

double spin_multipliers(Index rounds) {
  constexpr Index kSums = 12;
  static volatile float opaque = 0.5F;  // Keeps the compiler from doing the work.
  const Vec factor = splat(opaque);
  Vec sums[kSums];
  ONMT_UNROLL
  for (Vec& sum : sums) sum = splat(opaque);
  for (Index round = 0; round < rounds; ++round) {
    ONMT_UNROLL
    for (Vec& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  ONMT_UNROLL
  for (const Vec& sum : sums) [[maybe_unused]]
    const volatile float kept = hn::GetLane(sum);
  return 2.0 * kLanes * kSums * double(rounds);
}
