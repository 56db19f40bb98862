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
  const Vec equal_share = splat(1 / float(size));
  const auto share = [&](auto at) ONMT_BODY { return shares ? at.load(shares) : equal_share; };

  Vec maxima = splat(-kInfinity);
  Vec means = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec x = at.load(logits);
    maxima = hn::Max(maxima, at.or_else(x, -kInfinity));
    means = hn::MulAdd(x, share(at), means);
  });
  const float largest = max_of(maxima);
  const float gold = logits[target];

  // The next row arrives while this pass is busy with arithmetic.
  const float* next = row + 1 < l.logits.rows ? l.logits.row(row + 1) : logits;
  Vec exps = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    __builtin_prefetch(next + at.col, 0, 2);
    const Vec e = at.or_else(exp(at.load(logits) - splat(largest)), 0);
    exps = exps + e;
    at.store(e, logits);
  });
  const float total = sum_of(exps);
  const float log_total = std::log(total);
  const float surprise = log_total + (largest - gold);
  const float mean_surprise = log_total + (largest - sum_of(means));
  results[SoftmaxLoss::kLoss] =
      l.weight * ((1 - l.smoothing) * surprise + l.smoothing * mean_surprise);
  results[SoftmaxLoss::kNegativeLogLikelihood] = surprise;
  results[SoftmaxLoss::kIsCorrect] = gold == largest ? 1 : 0;
  if (!l.wants_gradient) return;

  const float loss_scale = l.gradient_scale();
  const Vec scale = splat(loss_scale / total);
  const Vec spread = splat(loss_scale * l.smoothing);
  for_vectors(size, [&](auto at) ONMT_BODY {
    at.store(hn::MulSub(at.load(logits), scale, spread * share(at)), logits);
  });
  logits[target] -= loss_scale * (1 - l.smoothing);
}

// Few vectors reach the ranking: most stretches hold nothing above its worst.
SoftmaxPart scan_logits(std::span<const float> stretch, Index first_id, const Ranking& ranking) {
  const float* logits = stretch.data();
  const Index size = std::ssize(stretch);
  Vec even = splat(-kInfinity), odd = even;
  for_vectors(size, [&](auto at) ONMT_BODY {
    const Vec maxima = hn::Max(even, at.or_else(at.load(logits), -kInfinity));
    even = odd;
    odd = maxima;
  });
  const float largest = max_of(hn::Max(even, odd));

  Vec exps = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    exps = exps + at.or_else(exp(at.load(logits) - splat(largest)), 0);
  });

  if (largest > ranking.worst())
    for_vectors(size, [&](auto at) ONMT_BODY {
      const auto is_better = at.or_else(at.load(logits), -kInfinity) > splat(ranking.worst());
      std::uint8_t bytes[8] = {};
      hn::StoreMaskBits(kFloats, is_better, bytes);
      for (unsigned lanes = bytes[0] | bytes[1] << 8; lanes != 0; lanes &= lanes - 1) {
        const Index i = at.col + __builtin_ctz(lanes);
        ranking.offer(logits[i], std::int32_t(first_id + i));
      }
    });
  return {largest, sum_of(exps)};
}
