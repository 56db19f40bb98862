// The pieces of a sampled backward pass.

// formulas::sampled. Most vectors hold nothing that stays.
void sample_gradient(const SampledLoss& s, Index row, std::vector<SparseEntry>& kept) {
  const float* gradient = s.loss.logits.row(row);
  const float threshold = formulas::sampling_threshold(s);
  const std::uint32_t seed = formulas::sampling_seed(s, row);
  const Vec unit = splat(threshold * 0x1p-24F);
  kept.clear();
  for_vectors(s.loss.logits.cols, [&](auto at) ONMT_BODY {
    const Vec bar = hn::ConvertTo(kFloats, random_24_bits(seed, at.col)) * unit;
    std::uint64_t lanes = 0;
    hn::StoreMaskBits(kFloats, hn::Abs(at.load(gradient)) > bar,
                      reinterpret_cast<std::uint8_t*>(&lanes));
    for (; lanes != 0; lanes &= lanes - 1) {
      const Index col = at.col + std::countr_zero(lanes);
      kept.push_back({std::int32_t(col), formulas::sampled(gradient[col], threshold, 0)});
    }
  });
}

// Columns go in strips whose sums stay in registers.
void add_weighted_rows(std::span<const SparseEntry> entries, Tensor from, float* to) {
  constexpr Index kStrip = 8;
  if (entries.empty()) return;
  Index col = 0;
  for (; col + kStrip * kLanes <= from.cols; col += kStrip * kLanes) {
    Vec sums[kStrip];
    ONMT_UNROLL
    for (Index j = 0; j < kStrip; ++j) sums[j] = Whole{col + j * kLanes}.load(to);
    for (const auto [row, weight] : entries) {
      ONMT_UNROLL
      for (Index j = 0; j < kStrip; ++j)
        sums[j] = hn::MulAdd(splat(weight), Whole{col + j * kLanes}.load(from.row(row)), sums[j]);
    }
    ONMT_UNROLL
    for (Index j = 0; j < kStrip; ++j) Whole{col + j * kLanes}.store(sums[j], to);
  }
  for_vectors(from.cols - col, [&](auto at) ONMT_BODY {
    Vec sum = at.load(to + col);
    for (const auto [row, weight] : entries)
      sum = hn::MulAdd(splat(weight), at.load(from.row(row) + col), sum);
    at.store(sum, to + col);
  });
}
