// The pieces of a sampled backward pass.

// formulas::sampled. Which columns stay is a matter of chance, so no branch may depend on it.
void sample_gradient(const SampledLoss& s, Index row, std::vector<SparseEntry>& kept) {
  constexpr Index kStretch = 2048;
  const float threshold = formulas::sampling_threshold(s);
  const std::uint32_t seed = formulas::sampling_seed(s, row);
  const Vec unit = splat(threshold * 0x1p-24F);
  const float* gradient = s.loss.logits.row(row);
  kept.clear();
  for (Index first = 0; first < s.loss.logits.cols; first += kStretch) {
    std::int32_t cols[kStretch + kLanes];
    Index count = 0;
    auto indices = hn::Iota(kIntegers, std::int32_t(first));
    Words counters = counters_from(seed, first);
    for_vectors(std::min(kStretch, s.loss.logits.cols - first), [&](auto at) ONMT_BODY {
      const Vec bar = hn::ConvertTo(kFloats, random_24_bits(counters)) * unit;
      const auto stays = hn::RebindMask(kIntegers, hn::Abs(at.load(gradient + first)) > bar);
      hn::StoreU(hn::Compress(indices, stays), kIntegers, cols + count);
      count += Index(hn::CountTrue(kIntegers, stays));
      indices = indices + hn::Set(kIntegers, kLanes);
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
HWY_INLINE void add_weighted_strips(std::span<const SparseEntry> entries, Tensor from, float* to,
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
  } else if (const Ragged at{col, from.cols - col}; at.count > 0) {
    Vec sum = at.load(to);
    for (const auto [row, weight] : entries)
      sum = hn::MulAdd(splat(weight), at.load(from.row(row)), sum);
    at.store(sum, to);
  }
}

void add_weighted_rows(std::span<const SparseEntry> entries, Tensor from, float* to) {
  if (!entries.empty()) add_weighted_strips<kLanes == 16 ? 16 : 12>(entries, from, to, 0);
}
