// The optimisers: one pass over weights, gradient and moments. The compiler vectorises the shared
// formula, once for each rule.

template <UpdateRule kRule>
void update_row(const Update& u, const formulas::UpdatedRow& row) {
  const UpdateSettings s = u.settings;
  const float factor = formulas::gradient_factor(u);
  const Index cols = u.values.cols;
  float* values = u.values.row(row.values);
  float* means = u.mean.slice(row.values, 1).data;
  float* variances = u.variance.slice(row.values, 1).data;
  if (row.gradient == kNoRow) {
#pragma omp simd
    for (Index col = 0; col < cols; ++col)
      optimizers::apply<kRule>(s, 0, values, means, variances, col);
    return;
  }
  float* gradient = u.gradient.row(row.gradient);
#pragma omp simd
  for (Index col = 0; col < cols; ++col) {
    optimizers::apply<kRule>(s, gradient[col] * factor, values, means, variances, col);
    gradient[col] = 0;
  }
}

template <int... kRules>
constexpr auto row_updates(std::integer_sequence<int, kRules...>) {
  return std::array{update_row<UpdateRule(kRules)>...};
}

void update(const Update& u, Index i) {
  static constexpr auto kByRule =
      row_updates(std::make_integer_sequence<int, optimizers::kCount>());
  const formulas::UpdatedRow row = formulas::updated_row(u, i);
  if (formulas::is_finite(u.squared_norm[0]))
    kByRule[int(u.settings.rule)](u, row);
  else if (row.gradient != kNoRow)
    std::fill_n(u.gradient.row(row.gradient), u.values.cols, 0.F);
}
