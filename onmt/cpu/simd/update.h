// The optimisers: one pass over weights, gradient and moments.

void update(const Update& u, Index i) {
  const UpdateSettings s = u.settings;
  const formulas::UpdatedRow row = formulas::updated_row(u, i);
  float* values = u.values.row(row.values);
  float* gradient = row.gradient == kNoRow ? nullptr : u.gradient.row(row.gradient);
  if (!formulas::is_finite(u.squared_norm[0])) {
    if (gradient != nullptr) std::fill_n(gradient, u.values.cols, 0.F);
    return;
  }

  const Vec factor = splat(formulas::gradient_factor(u));
  const auto take_gradient = [&](auto at) ONMT_BODY {
    if (gradient == nullptr) return splat(0);
    const Vec g = at.load(gradient) * factor;
    at.store(splat(0), gradient);
    return g;
  };

  if (s.rule == UpdateRule::sgd)
    return for_vectors(u.values.cols, [&](auto at) ONMT_BODY {
      at.store(hn::NegMulAdd(splat(s.rate), take_gradient(at), at.load(values)), values);
    });

  float* mean = u.mean.row(row.values);
  float* variance = u.variance.row(row.values);
  for_vectors(u.values.cols, [&](auto at) ONMT_BODY {
    const Vec g = take_gradient(at);
    const Vec m = hn::MulAdd(splat(s.beta1), at.load(mean), splat(1 - s.beta1) * g);
    const Vec v = hn::MulAdd(splat(s.beta2), at.load(variance), splat(1 - s.beta2) * g * g);
    const Vec step = m / (hn::Sqrt(v * splat(s.correction2)) + splat(s.epsilon));
    at.store(m, mean);
    at.store(v, variance);
    at.store(hn::NegMulAdd(splat(s.rate * s.correction1), step, at.load(values)), values);
  });
}
