// Kernels over a row of logits. The first pass brings the row into the cache for the others.

void softmax_loss(const SoftmaxLoss& l, Index row) {
  float* logits = l.logits.row(row);
  float* results = l.results.row(row);
  const Index size = l.logits.cols;
  const Index target = l.targets[row];
  if (target == kNoRow) {
    std::fill_n(results, SoftmaxLoss::kColumns, 0.F);
    std::fill_n(logits, size, 0.F);
    return;
  }

  const float* shares = l.shares.data;
  const Vec uniform = splat(1 / float(size));
  const auto prior = [&](auto at) ONMT_BODY { return shares ? at.load(shares) : uniform; };

  Vec maxima = splat(-kInfinity);
  Vec means = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec x = at.load(logits);
    maxima = hn::Max(maxima, at.or_else(x, -kInfinity));
    means = hn::MulAdd(x, prior(at), means);
  });
  const float max = max_of(maxima);
  const float gold = logits[target];

  // The next row arrives while this pass is busy with arithmetic.
  const float* next = row + 1 < l.logits.rows ? l.logits.row(row + 1) : logits;
  Vec exps = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    __builtin_prefetch(next + at.col, 0, 2);
    const Vec e = at.or_else(exp(at.load(logits) - splat(max)), 0);
    exps = exps + e;
    at.store(e, logits);
  });
  const float sum = sum_of(exps);
  const float log_sum = std::log(sum);
  const float nll = log_sum + (max - gold);
  const float smoothed_nll = log_sum + (max - sum_of(means));
  results[SoftmaxLoss::kLoss] = l.weight * ((1 - l.smoothing) * nll + l.smoothing * smoothed_nll);
  results[SoftmaxLoss::kNegativeLogLikelihood] = nll;
  results[SoftmaxLoss::kIsCorrect] = gold == max ? 1 : 0;
  if (!l.wants_gradient) return;

  const float loss_scale = l.gradient_scale();
  const Vec scale = splat(loss_scale / sum);
  const Vec smoothing_scale = splat(loss_scale * l.smoothing);
  for_vectors(size, [&](auto at) ONMT_BODY {
    at.store(hn::MulSub(at.load(logits), scale, smoothing_scale * prior(at)), logits);
  });
  logits[target] -= loss_scale * (1 - l.smoothing);
}

// With d = x - y, the two divergences sum to E_p[d] - E_q[d].
void twin_loss(const TwinLoss& t, Index pair) {
  const SoftmaxLoss& l = t.loss;
  float* x = l.logits.row(2 * pair);
  float* y = l.logits.row(2 * pair + 1);
  const Index size = l.logits.cols, target = l.targets[2 * pair];
  for (const Index row : {2 * pair, 2 * pair + 1}) {
    std::fill_n(t.divergences.row(row), SoftmaxLoss::kColumns, 0.F);
    if (target == kNoRow) softmax_loss(l, row);
  }
  if (target == kNoRow) return;

  const float* shares = l.shares.data;
  const Vec uniform = splat(1 / float(size));
  const auto prior = [&](auto at) ONMT_BODY { return shares ? at.load(shares) : uniform; };
  Vec x_max = splat(-kInfinity), y_max = x_max, x_mean = splat(0), y_mean = x_mean;
  for_vectors(size, [&](auto at) ONMT_BODY {
    x_max = hn::Max(x_max, at.or_else(at.load(x), -kInfinity));
    y_max = hn::Max(y_max, at.or_else(at.load(y), -kInfinity));
    x_mean = hn::MulAdd(at.load(x), prior(at), x_mean);
    y_mean = hn::MulAdd(at.load(y), prior(at), y_mean);
  });
  TwinLoss::Row p{max_of(x_max), sum_of(x_mean), x[target]};
  TwinLoss::Row q{max_of(y_max), sum_of(y_mean), y[target]};

  thread_local std::vector<float> memory;
  memory.resize(size);
  float* differences = memory.data();
  Vec p_sum = splat(0), q_sum = p_sum, p_difference = p_sum, q_difference = p_sum;
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec a = at.load(x) - splat(p.max), b = at.load(y) - splat(q.max);
    const Vec exp_a = at.or_else(exp(a), 0), exp_b = at.or_else(exp(b), 0);
    p_sum = p_sum + exp_a;
    q_sum = q_sum + exp_b;
    p_difference = hn::MulAdd(exp_a, a - b, p_difference);
    q_difference = hn::MulAdd(exp_b, a - b, q_difference);
    at.store(a - b, differences);
    at.store(exp_a, x);
    at.store(exp_b, y);
  });
  p.sum = sum_of(p_sum);
  q.sum = sum_of(q_sum);
  const float under_p = sum_of(p_difference) / p.sum, under_q = sum_of(q_difference) / q.sum;
  t.write_results(2 * pair, p, under_p - under_q);
  t.write_results(2 * pair + 1, q, under_p - under_q);

  const Vec scale = splat(l.gradient_scale()), consistency = splat(t.consistency);
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec a = at.load(x) * splat(1 / p.sum), b = at.load(y) * splat(1 / q.sum);
    const Vec d = at.load(differences), smoothing = splat(l.smoothing) * prior(at);
    at.store(
        scale * hn::MulAdd(consistency, hn::MulAdd(a, d - splat(under_p), a - b), a - smoothing),
        x);
    at.store(
        scale * hn::MulAdd(consistency, hn::MulAdd(b, splat(under_q) - d, b - a), b - smoothing),
        y);
  });
  for (float* row : {x, y}) row[target] -= l.gradient_scale() * (1 - l.smoothing);
}

// Offers a chunk's logits to a top-k list, and returns the chunk's part of the softmax. Most chunks
// hold nothing above the list's worst entry, and skip the offers.
PartialSoftmax scan_logits(std::span<const float> chunk, Index first_id, const TopKList& best) {
  const float* logits = chunk.data();
  const Index size = std::ssize(chunk);
  Vec even = splat(-kInfinity), odd = even;
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec maxima = hn::Max(even, at.or_else(at.load(logits), -kInfinity));
    even = odd;
    odd = maxima;
  });
  const float max = max_of(hn::Max(even, odd));

  Vec exps = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    exps = exps + at.or_else(exp(at.load(logits) - splat(max)), 0);
  });

  if (max > best.worst())
    for_vectors(size, [&](auto at) ONMT_BODY {
      const auto is_better = at.or_else(at.load(logits), -kInfinity) > splat(best.worst());
      std::uint8_t bytes[8] = {};
      hn::StoreMaskBits(kFloats, is_better, bytes);
      for (unsigned lanes = bytes[0] | bytes[1] << 8; lanes != 0; lanes &= lanes - 1) {
        const Index i = at.col + __builtin_ctz(lanes);
        best.offer(logits[i], std::int32_t(first_id + i));
      }
    });
  return {max, sum_of(exps)};
}
