// Kernels that treat every element alike.

void add(const float* from, float* to, Index count) {
  for_vectors(count, [&](auto at) ONMT_BODY { at.store(at.load(to) + at.load(from), to); });
}

float sum_squares(const float* from, Index count) { return dot(from, from, count); }

void blend(const Blend& b, Index row) {
  const float* from = b.from.row(row);
  float* to = b.to.row(row);
  const Vec share = splat(b.share);
  for_vectors(b.to.cols, [&](auto at) ONMT_BODY {
    at.store(hn::MulAdd(share, at.load(from), (splat(1) - share) * at.load(to)), to);
  });
}

// formulas::dropout_keeps, a vector at a time.
void dropout(const Dropout& d, Index row) {
  const float* from = d.from.row(row);
  float* to = d.to.row(row);
  const bool accumulate = d.accumulate;
  const Vec scale = splat(1 / (1 - d.rate));
  const auto threshold = hn::Set(kIntegers, formulas::dropout_threshold(d.rate));
  const std::uint32_t seed = formulas::dropout_seed(d, row);
  for_vectors(d.to.cols, [&](auto at) ONMT_BODY {
    const auto is_dropped = random_24_bits(seed, at.col) < threshold;
    const Vec kept = hn::IfThenZeroElse(hn::RebindMask(kFloats, is_dropped), at.load(from) * scale);
    at.store(accumulate ? at.load(to) + kept : kept, to);
  });
}

void tanh_forward(const Tanh& t, Index row) {
  float* values = t.values.row(row);
  for_vectors(t.values.cols, [&](auto at) ONMT_BODY { at.store(tanh(at.load(values)), values); });
}

void tanh_backward(const Tanh& t, Index row) {
  const float* values = t.values.row(row);
  float* grads = t.grads.row(row);
  for_vectors(t.values.cols, [&](auto at) ONMT_BODY {
    at.store(at.load(grads) * tanh_slope(at.load(values)), grads);
  });
}
