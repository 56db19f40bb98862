// Multi-head attention in training, for one head of one group. Its rows are first copied together:
// in the batch they lie a whole step apart, and would compete for the same sets of the cache.

constexpr Index kQueriesAtOnce = 32;

class HeadScratch {
 public:
  HWY_INLINE explicit HeadScratch(Index floats) {
    thread_local std::vector<float> memory;
    if (std::ssize(memory) < floats + 16) memory.resize(floats + 16);
    free_ = at_cache_line(memory.data());
  }

  HWY_INLINE Tensor take(Index rows, Index cols) {
    return {std::exchange(free_, free_ + rows * cols), rows, cols};
  }

 private:
  float* free_;
};

HWY_INLINE Tensor gathered(Tensor from, const std::int32_t* rows, Tensor to) {
  for (Index i = 0; i < to.rows; ++i) {
    const float* source = from.row(rows[i]);
    float* target = to.row(i);
    for_vectors(to.cols, [&](auto at) ONMT_BODY { at.store(at.load(source), target); });
  }
  return to;
}

// The processor does not foresee such rows, and would wait for them one by one.
HWY_INLINE void prefetch_head(const HeadAttention& a, Ids table, Index group, Index head,
                              std::initializer_list<Tensor> tensors) {
  constexpr Index kMostRows = 64;
  for (const Tensor& tensor : tensors) {
    const Tensor part = a.part(tensor, head);
    for (Index i = 0; i < std::min(table.cols, kMostRows) && table(group, i) != kNoRow; ++i)
      for (Index col = 0; col < part.cols; col += 16)
        __builtin_prefetch(&part(table(group, i), col), 0, 2);
  }
}

// products[i] = scale * x . rows[i]
HWY_INLINE void dot_with_rows(const float* x, Tensor rows, float scale, float* products) {
  constexpr Index kRows = 4;
  for (Index first = 0; first < rows.rows; first += kRows) {
    Vec sums[kRows] = {splat(0), splat(0), splat(0), splat(0)};
    const auto clamped = [&](Index i) { return std::min(first + i, rows.rows - 1); };
    for_vectors(rows.cols, [&](auto at) ONMT_BODY {
      ONMT_UNROLL
      for (Index i = 0; i < kRows; ++i)
        sums[i] = hn::MulAdd(at.load(x), at.load(rows.row(clamped(i))), sums[i]);
    });
    ONMT_UNROLL
    for (Index i = 0; i < kRows; ++i) products[clamped(i)] = scale * sum_of(sums[i]);
  }
}

// to += the sum of weights[i * step] * rows[i]
HWY_INLINE void add_mixture(const float* weights, Index step, Tensor rows, float* to) {
  Index col = 0;
  for (; col + 2 * kLanes <= rows.cols; col += 2 * kLanes) {
    const Whole left{col}, right{col + kLanes};
    Vec left_sum = left.load(to), right_sum = right.load(to);
    for (Index i = 0; i < rows.rows; ++i) {
      left_sum = hn::MulAdd(splat(weights[i * step]), left.load(rows.row(i)), left_sum);
      right_sum = hn::MulAdd(splat(weights[i * step]), right.load(rows.row(i)), right_sum);
    }
    left.store(left_sum, to);
    right.store(right_sum, to);
  }
  for_vectors(rows.cols - col, [&](auto at) ONMT_BODY {
    Vec sum = at.load(to + col);
    for (Index i = 0; i < rows.rows; ++i)
      sum = hn::MulAdd(splat(weights[i * step]), at.load(rows.row(i) + col), sum);
    at.store(sum, to + col);
  });
}

// HeadAttention::kept, a vector at a time.
HWY_INLINE Vec kept(const HeadAttention& a, Index row, Index head, Index key) {
  if (a.rate == 0) return splat(1);
  const auto is_dropped = random_24_bits(a.dropout_seed(row, head), key) <
                          hn::Set(kIntegers, formulas::dropout_threshold(a.rate));
  return hn::IfThenZeroElse(hn::RebindMask(kFloats, is_dropped), splat(1 / (1 - a.rate)));
}

// The keys and values of a group that has queries.
struct HeadMemory {
  Index query_count;
  Index key_count;
  HeadScratch scratch;
  Tensor keys;
  Tensor values;

  HWY_INLINE HeadMemory(const HeadAttention& a, Index group, Index head)
      : query_count(listed_in(a.query_rows, group)),
        key_count(query_count > 0 ? listed_in(a.key_rows, group) : 0),
        scratch(2 * (key_count + kQueriesAtOnce) * a.head_size() +
                2 * kQueriesAtOnce * round_up(key_count, kLanes)),
        keys(gathered(a.part(a.keys, head), a.key_rows.row(group),
                      scratch.take(key_count, a.head_size()))),
        values(gathered(a.part(a.values, head), a.key_rows.row(group),
                        scratch.take(key_count, a.head_size()))) {}

  // Rows of weights are padded, so that whole vectors can be written.
  HWY_INLINE Tensor weights(Index rows) { return scratch.take(rows, round_up(key_count, kLanes)); }
};

void head_attention(const HeadAttention& a, Index group, Index head) {
  if (a.query_rows(group, 0) == kNoRow) return;
  prefetch_head(a, a.key_rows, group, head, {a.keys, a.values});
  prefetch_head(a, a.query_rows, group, head, {a.queries, a.summary});
  HeadMemory m(a, group, head);
  float* weights = m.weights(1).data;
  const Tensor queries = a.part(a.queries, head);
  const Tensor summaries = a.part(a.summary, head);
  const float scale = a.scale();
  for (Index i = 0; i < m.query_count; ++i) {
    const Index row = a.query_rows(group, i);
    const Index visible = a.visible(i, m.query_count, m.key_count);
    dot_with_rows(queries.row(row), m.keys.slice(0, visible), scale, weights);
    a.log_totals(row, head) = softmax(weights, visible);
    for (Whole at{0}; at.col < visible && a.rate > 0; at.col += kLanes)
      at.store(at.load(weights) * kept(a, row, head, at.col), weights);
    std::fill_n(summaries.row(row), summaries.cols, 0.F);
    add_mixture(weights, 1, m.values.slice(0, visible), summaries.row(row));
  }
}

// score_grad[j] = weight[j] * (kept[j] * summary_grad . value[j] - summary_grad . summary)
void head_attention_backward(const HeadAttention& a, Index group, Index head) {
  prefetch_head(a, a.key_rows, group, head, {a.keys, a.values, a.keys_grad, a.values_grad});
  prefetch_head(a, a.query_rows, group, head,
                {a.queries, a.summary_grad, a.summary, a.queries_grad});
  HeadMemory m(a, group, head);
  const Index size = a.head_size();
  const float scale = a.scale();
  const Tensor query_block = m.scratch.take(kQueriesAtOnce, size);
  const Tensor grad_block = m.scratch.take(kQueriesAtOnce, size);
  const Tensor weights = m.weights(kQueriesAtOnce);
  const Tensor score_grads = m.weights(kQueriesAtOnce);
  const Tensor summaries = a.part(a.summary, head), queries_grad = a.part(a.queries_grad, head);
  const Tensor keys_grad = a.part(a.keys_grad, head), values_grad = a.part(a.values_grad, head);

  for (Index first = 0; first < m.query_count; first += kQueriesAtOnce) {
    const Index count = std::min(kQueriesAtOnce, m.query_count - first);
    const std::int32_t* rows = a.query_rows.row(group) + first;
    const Tensor queries = gathered(a.part(a.queries, head), rows, query_block.slice(0, count));
    const Tensor grads = gathered(a.part(a.summary_grad, head), rows, grad_block.slice(0, count));
    const auto visible_to = [&](Index i) {
      return a.visible(first + i, m.query_count, m.key_count);
    };

    for (Index i = 0; i < count; ++i) {
      const Tensor keys = m.keys.slice(0, visible_to(i));
      dot_with_rows(queries.row(i), keys, scale, weights.row(i));
      dot_with_rows(grads.row(i), m.values.slice(0, keys.rows), 1, score_grads.row(i));
      const Vec expected = splat(dot(grads.row(i), summaries.row(rows[i]), size));
      for (Whole at{0}; at.col < keys.rows; at.col += kLanes) {
        const Vec weight = exp(at.load(weights.row(i)) - splat(a.log_totals(rows[i], head)));
        const Vec share = kept(a, rows[i], head, at.col);
        at.store(weight * share, weights.row(i));
        at.store(splat(scale) * weight * hn::MulSub(share, at.load(score_grads.row(i)), expected),
                 score_grads.row(i));
      }
      add_mixture(score_grads.row(i), 1, keys, queries_grad.row(rows[i]));
    }

    for (Index key = 0, seer = 0; key < visible_to(count - 1); ++key) {
      while (visible_to(seer) <= key) ++seer;  // The first query that sees this key.
      const Index row = a.key_rows(group, key);
      add_mixture(&score_grads(seer, key), score_grads.stride, queries.slice(seer, count - seer),
                  keys_grad.row(row));
      add_mixture(&weights(seer, key), weights.stride, grads.slice(seer, count - seer),
                  values_grad.row(row));
    }
  }
}
