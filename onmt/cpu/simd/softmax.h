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
  results[SoftmaxLoss::kLoss] = (1 - l.smoothing) * surprise + l.smoothing * mean_surprise;
  results[SoftmaxLoss::kNegativeLogLikelihood] = surprise;
  results[SoftmaxLoss::kIsCorrect] = gold == largest ? 1 : 0;
  if (!l.wants_gradient) return;

  const float loss_scale = l.loss_scale ? l.loss_scale[0] : 1;
  const Vec scale = splat(loss_scale / total);
  const Vec spread = splat(loss_scale * l.smoothing);
  for_vectors(size, [&](auto at) ONMT_BODY {
    at.store(hn::MulSub(at.load(logits), scale, spread * share(at)), logits);
  });
  logits[target] -= loss_scale * (1 - l.smoothing);
}

HWY_INLINE float log_sum_exp(const float* logits, Index size, const float* next) {
  Vec maxima = splat(-kInfinity);
  for_vectors(size, [&](auto at) ONMT_BODY {
    maxima = hn::Max(maxima, at.or_else(at.load(logits), -kInfinity));
  });
  const float largest = max_of(maxima);
  Vec exps = splat(0);
  for_vectors(size, [&](auto at) ONMT_BODY {
    __builtin_prefetch(next + at.col, 0, 2);
    exps = exps + at.or_else(exp(at.load(logits) - splat(largest)), 0);
  });
  return largest + std::log(sum_of(exps));
}

// An insertion sort, which few vectors reach: most hold nothing above the k-th best so far.
void top_k(const TopK& t, Index row) {
  float* logits = t.logits.row(row);
  const Index size = t.logits.cols;
  const float normaliser =
      log_sum_exp(logits, size, row + 1 < t.logits.rows ? t.logits.row(row + 1) : logits);
  for (Index i = 0; i < t.banned.rows; ++i) logits[t.banned[i]] = -kInfinity;

  float* best = t.log_probs.row(row);
  std::int32_t* ids = t.ids.row(row);
  const Index last = t.ids.cols - 1;
  std::fill_n(best, last + 1, -kInfinity);
  std::fill_n(ids, last + 1, kNoRow);
  for_vectors(size, [&](auto at) ONMT_BODY {
    if (hn::AllFalse(kFloats, at.or_else(at.load(logits), -kInfinity) > splat(best[last]))) return;
    for (Index id = at.col; id < std::min(at.col + kLanes, size); ++id) {
      if (!(logits[id] > best[last])) continue;
      Index rank = last;
      for (; rank > 0 && logits[id] > best[rank - 1]; --rank) {
        best[rank] = best[rank - 1];
        ids[rank] = ids[rank - 1];
      }
      best[rank] = logits[id];
      ids[rank] = std::int32_t(id);
    }
  });
  for (Index rank = 0; rank <= last; ++rank) best[rank] -= normaliser;
}
