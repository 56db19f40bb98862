// Elementwise kernels.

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

void multiply(const Multiply& m, Index row) {
  const float* a = m.a.row(row);
  const float* b = m.b.row(row);
  float* to = m.to.row(row);
  const bool accumulate = m.accumulate;
  for_vectors(m.to.cols, [&](auto at) ONMT_BODY {
    at.store(hn::MulAdd(at.load(a), at.load(b), accumulate ? at.load(to) : splat(0)), to);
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
    const auto is_dropped = random_24_bits(counters_from(seed, at.col)) < threshold;
    const Vec kept = hn::IfThenZeroElse(hn::RebindMask(kFloats, is_dropped), at.load(from) * scale);
    at.store(accumulate ? at.load(to) + kept : kept, to);
  });
}

// The standard normal distribution, by formula 7.1.26 of Abramowitz and Stegun.
struct Normal {
  Vec density;
  Vec cdf;

  HWY_INLINE explicit Normal(Vec x) {
    const Vec gaussian = exp(splat(-0.5F) * x * x);
    const Vec t = splat(1) / hn::MulAdd(hn::Abs(x), splat(0.3275911F * 0.70710678F), splat(1));
    Vec series = splat(1.061405429F);
    ONMT_UNROLL
    for (const float term : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F})
      series = hn::MulAdd(series, t, splat(term));
    const Vec tail = splat(0.5F) * series * t * gaussian;
    density = splat(0.39894228F) * gaussian;
    cdf = hn::IfThenElse(x < splat(0), tail, splat(1) - tail);
  }
};

HWY_INLINE Vec gelu_tanh_gate(Vec x) {
  return sigmoid(x * hn::MulAdd(x * x, splat(formulas::kGeluCubic), splat(formulas::kGeluLinear)));
}

void activate(const Activation& a, Index row) {
  const float* input = a.input.row(row);
  float* output = a.output.row(row);
  const auto apply = [&](auto function) ONMT_BODY {
    for_vectors(a.input.cols,
                [&](auto at) ONMT_BODY { at.store(function(at.load(input)), output); });
  };
  using Function = Activation::Function;
  if (a.function == Function::gelu) return apply([](Vec x) ONMT_BODY { return x * Normal(x).cdf; });
  if (a.function == Function::gelu_tanh)
    return apply([](Vec x) ONMT_BODY { return x * gelu_tanh_gate(x); });
  if (a.function == Function::silu) return apply([](Vec x) ONMT_BODY { return x * sigmoid(x); });
  if (a.function == Function::relu) return apply([](Vec x) ONMT_BODY { return relu(x); });
  apply([](Vec x) ONMT_BODY { return tanh(x); });
}

HWY_INLINE Vec gelu_derivative(Vec x) {
  const Normal normal(x);
  return hn::MulAdd(x, normal.density, normal.cdf);
}

HWY_INLINE Vec gelu_tanh_derivative(Vec x) {
  const Vec gate = gelu_tanh_gate(x);
  const Vec inner =
      hn::MulAdd(x * x, splat(3 * formulas::kGeluCubic), splat(formulas::kGeluLinear));
  return hn::MulAdd(x * inner, sigmoid_derivative(gate), gate);
}

HWY_INLINE Vec silu_derivative(Vec x) {
  const Vec gate = sigmoid(x);
  return hn::MulAdd(x, sigmoid_derivative(gate), gate);
}

void activate_backward(const Activation& a, Index row) {
  const float* saved = (a.works_in_place() ? a.output : a.input).row(row);
  float* grads = a.grads.row(row);
  const auto multiply_by = [&](auto derivative) ONMT_BODY {
    for_vectors(a.grads.cols, [&](auto at) ONMT_BODY {
      at.store(at.load(grads) * derivative(at.load(saved)), grads);
    });
  };
  using Function = Activation::Function;
  if (a.function == Function::gelu)
    return multiply_by([](Vec x) ONMT_BODY { return gelu_derivative(x); });
  if (a.function == Function::gelu_tanh)
    return multiply_by([](Vec x) ONMT_BODY { return gelu_tanh_derivative(x); });
  if (a.function == Function::silu)
    return multiply_by([](Vec x) ONMT_BODY { return silu_derivative(x); });
  if (a.function == Function::relu)
    return multiply_by([](Vec y) ONMT_BODY { return relu_derivative(y); });
  multiply_by([](Vec y) ONMT_BODY { return tanh_derivative(y); });
}

void rotate(const Rotation& r, Index row) {
  const float* sin_cos = r.sin_cos.row(r.steps[row]);
  const Index size = r.sin_cos.cols;
  const float direction = r.direction();
  for (Index first = 0; first < r.values.cols; first += size) {
    float* head = r.values.row(row) + first;
#if HWY_TARGET == HWY_SCALAR
    for (Index i = 0; i < size; i += 2) Rotation::rotate(head + i, sin_cos + i, direction);
#else
    const Vec signs = hn::OddEven(splat(direction), splat(-direction));
    for_vectors(size, [&](auto at) ONMT_BODY {
      const Vec pairs = at.load(head), angles = at.load(sin_cos);
      const Vec across = hn::Reverse2(kFloats, pairs) * signs * hn::DupEven(angles);
      at.store(hn::MulAdd(pairs, hn::DupOdd(angles), across), head);
    });
#endif
  }
}
