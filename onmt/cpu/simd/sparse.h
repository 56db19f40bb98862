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

void add_weighted_rows(std::span<const SparseEntry> entries, Tensor from, float* to) {
  constexpr std::size_t kRowsAhead = 2;  // The rows lie far apart, where no prefetcher looks.
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const float* row = from.row(entries[i].row);
    const float* later = from.row(entries[std::min(i + kRowsAhead, entries.size() - 1)].row);
    const Vec weight = splat(entries[i].weight);
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      __builtin_prefetch(later + at.col);
      at.store(hn::MulAdd(weight, at.load(row), at.load(to)), to);
    });
  }
}
