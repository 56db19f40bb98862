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
  constexpr hn::RebindToUnsigned<Floats> kWords;
  constexpr hn::RebindToSigned<Floats> kIntegers;
  const float* from = d.from.row(row);
  float* to = d.to.row(row);
  const bool accumulate = d.accumulate;
  const Vec scale = splat(1 / (1 - d.rate));
  const auto threshold = hn::Set(kIntegers, formulas::dropout_threshold(d.rate));
  auto counter = hn::Iota(kWords, 0) * hn::Set(kWords, formulas::kColumnStep) +
                 hn::Set(kWords, formulas::dropout_seed(d, row));

  for_vectors(d.to.cols, [&](auto at) ONMT_BODY {
    auto bits = hn::Xor(counter, hn::ShiftRight<16>(counter)) * hn::Set(kWords, formulas::kMix1);
    bits = hn::Xor(bits, hn::ShiftRight<15>(bits)) * hn::Set(kWords, formulas::kMix2);
    bits = hn::Xor(bits, hn::ShiftRight<16>(bits));
    const auto is_dropped = hn::BitCast(kIntegers, hn::ShiftRight<8>(bits)) < threshold;
    const Vec kept = hn::IfThenZeroElse(hn::RebindMask(kFloats, is_dropped), at.load(from) * scale);
    at.store(accumulate ? at.load(to) + kept : kept, to);
    counter = counter + hn::Set(kWords, std::uint32_t(kLanes * formulas::kColumnStep));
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
