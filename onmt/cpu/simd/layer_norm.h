// LayerNorm. Backward has two kernels: by rows for the input, and by columns for gain and bias.

template <class At>
HWY_INLINE Vec normalized(const LayerNorm& n, Index row, At at, Index first_col = 0) {
  return (at.load(n.input.row(row) + first_col) - splat(n.statistics(row, 0))) *
         splat(n.statistics(row, 1));
}

void layer_norm(const LayerNorm& n, Index row) {
  const float* input = n.input.row(row);
  const Index size = n.input.cols;
  Vec sum = splat(0);
  if (!n.is_rms) for_vectors(size, [&](auto at) ONMT_BODY { sum = sum + at.load(input); });
  const float mean = sum_of(sum) / float(size);
  Vec squares = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec centred = at.or_else(at.load(input) - splat(mean), 0);
    squares = hn::MulAdd(centred, centred, squares);
  });
  const float scale = 1 / std::sqrt(sum_of(squares) / float(size) + n.epsilon);
  n.statistics(row, 0) = mean;
  n.statistics(row, 1) = scale;

  const float* gain = n.gain.data;
  const float* bias = n.bias.data;
  float* output = n.output.row(row);
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec x = (at.load(input) - splat(mean)) * splat(scale);
    at.store(hn::MulAdd(x, at.load(gain), bias ? at.load(bias) : splat(0)), output);
  });
}

// With g = gain * output_grad, and x normalised: (g - mean(g) - x * mean(g * x)) / deviation.
void layer_norm_backward(const LayerNorm& args, Index row) {
  const LayerNorm n = args;
  const Index size = n.input.cols;
  const auto grad = [&](auto at) ONMT_BODY {
    return at.load(n.gain.data) * at.load(n.output_grad.row(row));
  };
  Vec sum = splat(0);
  Vec products = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    sum = sum + grad(at);
    products = hn::MulAdd(grad(at), normalized(n, row, at), products);
  });
  const Vec mean = splat(n.is_rms ? 0 : sum_of(sum) / float(size));
  const Vec mean_product = splat(sum_of(products) / float(size));
  const Vec scale = splat(n.statistics(row, 1));
  float* input_grad = n.input_grad.row(row);
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec centred = hn::NegMulAdd(normalized(n, row, at), mean_product, grad(at) - mean);
    at.store(hn::MulAdd(centred, scale, at.load(input_grad)), input_grad);
  });
}

void layer_norm_weights(const LayerNorm& args, Index first_col, Index count) {
  const LayerNorm n = args;
  float* gain_grad = n.gain_grad.data + first_col;
  float* bias_grad = n.bias_grad.columns(first_col, count).data;
  for (Index row = 0; row < n.input.rows; ++row)
    for_vectors(count, [&](auto at) ONMT_BODY {
      const Vec grad = at.load(n.output_grad.row(row) + first_col);
      at.store(hn::MulAdd(grad, normalized(n, row, at, first_col), at.load(gain_grad)), gain_grad);
      if (bias_grad) at.store(at.load(bias_grad) + grad, bias_grad);
    });
}
