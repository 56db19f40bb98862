// The kernels of SampledLoss: sampling the logits' gradient, and products with the sparse sample.

// Stores `first` plus the number of each lane that is set, and returns how many those are. It may
// write a whole vector.
HWY_INLINE Index store_set_lanes(hn::Mask<FloatTag> mask, Index first, std::int32_t* to) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const auto lanes = hn::Compress(hn::Iota(kIntegers, 0), hn::RebindMask(kIntegers, mask));
#else  // Highway's Compress would copy its table to the stack at every call.
  static constexpr auto kSetLanes = [] {
    std::array<std::array<std::uint8_t, kLanes>, 1 << kLanes> table{};
    for (std::size_t bits = 0; bits < table.size(); ++bits)
      for (std::uint8_t lane = 0, count = 0; lane < kLanes; ++lane)
        if ((bits >> lane & 1) != 0) table[bits][count++] = lane;
    return table;
  }();
  std::uint8_t bits[8] = {};
  hn::StoreMaskBits(kFloats, mask, bits);
  const auto lanes = hn::PromoteTo(
      kIntegers, hn::LoadU(hn::Rebind<std::uint8_t, FloatTag>(), kSetLanes[bits[0]].data()));
#endif
  hn::StoreU(lanes + hn::Set(kIntegers, std::int32_t(first)), kIntegers, to);
  return Index(hn::CountTrue(kFloats, mask));
}

// Vectorises formulas::sampled. The kept columns are random, so a branch on them would mispredict.
void sample_gradient(const SampledLoss& s, Index row, std::vector<SparseEntry>& kept) {
  constexpr Index kChunk = 2048;
  const float threshold = formulas::sampling_threshold(s);
  const std::uint32_t seed = formulas::sampling_seed(s, row);
  const Vec unit = splat(threshold * 0x1p-24F);
  const float* gradient = s.loss.logits.row(row);
  kept.clear();
  for (Index first = 0; first < s.loss.logits.cols; first += kChunk) {
    std::int32_t cols[kChunk + kLanes];
    Index count = 0;
    Uints counters = counters_from(seed, first);
    for_vectors(std::min(kChunk, s.loss.logits.cols - first), [&](auto at) ONMT_BODY {
      const Vec cutoff = hn::ConvertTo(kFloats, random_24_bits(counters)) * unit;
      const auto stays = hn::Abs(at.load(gradient + first)) > cutoff;
      count += store_set_lanes(stays, first + at.col, cols + count);
      counters = counters + column_steps(kLanes);
    });
    for (const std::int32_t col : std::span(cols, count)) {
      const float size = std::max(std::abs(gradient[col]), threshold);
      kept.push_back({col, std::copysign(size, gradient[col])});
    }
  }
}

// Takes as many strips of `Vectors` as fit, and then narrower ones. Their sums stay in registers.
template <Index Vectors>
HWY_INLINE void add_weighted_strips(std::span<const SparseEntry> entries, Floats from, float* to,
                                    Index col) {
  for (; col + Vectors * kLanes <= from.cols; col += Vectors * kLanes) {
    Vec sums[Vectors];
    ONMT_UNROLL
    for (Index j = 0; j < Vectors; ++j) sums[j] = Whole{col + j * kLanes}.load(to);
    for (const auto [row, weight] : entries) {
      ONMT_UNROLL
      for (Index j = 0; j < Vectors; ++j)
        sums[j] = hn::MulAdd(splat(weight), Whole{col + j * kLanes}.load(from.row(row)), sums[j]);
    }
    ONMT_UNROLL
    for (Index j = 0; j < Vectors; ++j) Whole{col + j * kLanes}.store(sums[j], to);
  }
  if constexpr (Vectors > 1) {
    add_weighted_strips<(Vectors > 4 ? Vectors - 4 : Vectors / 2)>(entries, from, to, col);
  } else if (const Tail at{col, from.cols - col}; at.count > 0) {
    Vec sum = at.load(to);
    for (const auto [row, weight] : entries)
      sum = hn::MulAdd(splat(weight), at.load(from.row(row)), sum);
    at.store(sum, to);
  }
}

void add_weighted_rows(std::span<const SparseEntry> entries, Floats from, float* to) {
  if (!entries.empty()) add_weighted_strips<kLanes == 16 ? 16 : 12>(entries, from, to, 0);
}
