// Multi-head attention in training, for one head of one group. Its rows are first copied together:
// in the batch they lie a whole step apart, and would compete for the same sets of the cache.
//
// Each lane takes one query, so weights are [keys, kLanes], and no sum runs across a vector.

constexpr Index kGemmRows = 8;

class HeadScratch {
 public:
  HWY_INLINE explicit HeadScratch(Index floats) {
    thread_local std::vector<float> memory;
    free_ = aligned_scratch(memory, floats);
  }

  HWY_INLINE Floats take(Index rows, Index cols) {
    return {std::exchange(free_, free_ + rows * cols), rows, cols};
  }

 private:
  float* free_;
};

// Copies the listed rows together, padded with zeros to whole vectors.
HWY_INLINE Floats gathered(Floats from, const std::int32_t* rows, Index count, Floats to) {
  for (Index i = 0; i < count; ++i) {
    const float* source = from.row(rows[i]);
    for_vectors(from.cols,
                [&](auto at) ONMT_BODY { Whole{at.col}.store(at.load(source), to.row(i)); });
  }
  return {to.data, count, from.cols, to.stride};
}

// At most kLanes rows become the lanes of [cols, kLanes]. Spare lanes are zero.
HWY_INLINE Floats into_lanes(Floats rows, Floats to) {
  for (Whole at{0}; at.col < rows.cols; at.col += kLanes) {
    Vec square[kLanes];
    ONMT_UNROLL
    for (Index i = 0; i < kLanes; ++i) square[i] = i < rows.rows ? at.load(rows.row(i)) : splat(0);
    transpose(square);
    ONMT_UNROLL
    for (Index i = 0; i < kLanes; ++i) Whole{0}.store(square[i], to.row(at.col + i));
  }
  return to.slice(0, rows.cols);
}

// Fetches the head that this thread is likely to take next. The hardware prefetcher cannot predict
// rows that a table lists.
HWY_INLINE void prefetch_next_head(const MultiHeadAttention& a, Ids table, Index group, Index head,
                                   std::initializer_list<Floats> tensors) {
  constexpr Index kMaxRows = 64;
  group += (head + 1) / a.heads;
  if (group == a.query_rows.rows) return;
  for (const Floats& tensor : tensors) {
    const Floats part = a.part(tensor, (head + 1) % a.heads);
    for (Index i = 0; i < std::min(table.cols, kMaxRows) && table(group, i) != kNoRow; ++i)
      for (Index col = 0; col < part.cols; col += 16)
        __builtin_prefetch(&part(table(group, i), col), 0, 2);
  }
}

// A left operand in scratch memory, which can be read up to the next multiple of kGemmRows.
struct LeftOperand {
  const float* data;
  Index rows;
  Index row_step;
  Index k_step;
};

HWY_INLINE LeftOperand row_major(Floats t) { return {t.data, t.rows, t.stride, 1}; }
HWY_INLINE LeftOperand transposed(Floats t, Index rows) { return {t.data, rows, 1, t.stride}; }

// Calls store(row, at, vector) for each vector of left * right.
template <class Store>
HWY_INLINE void small_gemm(LeftOperand left, Floats right, Store store) {
  for_vectors(right.cols, [&](auto at) ONMT_BODY {
    for (Index first = 0; first < left.rows; first += kGemmRows) {
      Vec sums[kGemmRows];
      ONMT_UNROLL
      for (Vec& sum : sums) sum = splat(0);
      const float* factors = left.data + first * left.row_step;
      for (Index k = 0; k < right.rows; ++k, factors += left.k_step) {
        const Vec v = Whole{at.col}.load(right.row(k));
        ONMT_UNROLL
        for (Index i = 0; i < kGemmRows; ++i)
          sums[i] = hn::MulAdd(splat(factors[i * left.row_step]), v, sums[i]);
      }
      ONMT_UNROLL
      for (Index i = 0; i < kGemmRows; ++i)
        if (first + i < left.rows) store(first + i, at, sums[i]);
    }
  });
}

HWY_NOINLINE void gemm_into_lanes(Floats left, Floats lanes, Floats to) {
  small_gemm(row_major(left), {lanes.data, lanes.rows, kLanes},
             [=](Index row, auto, Vec v) ONMT_BODY { Whole{0}.store(v, to.row(row)); });
}

HWY_NOINLINE void gemm_into_rows(LeftOperand left, Floats right, Floats to,
                                 const std::int32_t* rows, bool accumulate) {
  small_gemm(left, right, [=](Index i, auto at, Vec v) ONMT_BODY {
    float* row = to.row(rows[i]);
    at.store(accumulate ? at.load(row) + v : v, row);
  });
}

// The scratch memory of one head, with its keys and values.
struct HeadMemory {
  Index query_count;
  Index key_count;
  Index width;         // The head's size, padded.
  Index key_capacity;  // With the padding that small_gemm reads.
  HeadScratch scratch;
  Floats keys;
  Floats values;
  Floats weights;
  Floats lanes;
  Floats queries;

  HWY_INLINE HeadMemory(const MultiHeadAttention& a, Index group, Index head)
      : query_count(sequence_length(a.query_rows, group)),
        key_count(sequence_length(a.key_rows, group)),
        width(round_up(a.head_size(), kLanes)),
        key_capacity(key_count + kGemmRows),
        scratch(2 * key_capacity * (width + kLanes) + 3 * kLanes * width),
        keys(gathered(a.part(a.keys, head), a.key_rows.row(group), key_count,
                      scratch.take(key_capacity, width))),
        values(gathered(a.part(a.values, head), a.key_rows.row(group), key_count,
                        scratch.take(key_capacity, width))),
        weights(scratch.take(key_capacity, kLanes)),
        lanes(scratch.take(width, kLanes)),
        queries(scratch.take(kLanes, width)) {}
};

// Up to kLanes queries. The constructor writes their unscaled scores to HeadMemory::weights.
class QueryBlock {
 public:
  const std::int32_t* rows;
  Index count;
  Index key_count;  // The keys that the last query sees.
  Floats queries;

  HWY_INLINE QueryBlock(const MultiHeadAttention& a, const HeadMemory& m, Index group, Index head,
                        Index first)
      : rows(a.query_rows.row(group) + first),
        count(std::min(kLanes, m.query_count - first)),
        key_count(a.visible(first + count - 1, m.query_count, m.key_count)),
        queries(gathered(a.part(a.queries, head), rows, count, m.queries)),
        rate_(a.rate),
        position_(MultiHeadAttention::position(first, m.query_count, m.key_count)) {
    const auto visible = float(a.visible(first, m.query_count, m.key_count));
    visible_ = a.is_causal ? hn::Iota(kFloats, visible) : splat(visible);
    HWY_ALIGN std::uint32_t seeds[kLanes] = {};
    for (Index i = 0; i < count && rate_ > 0; ++i) seeds[i] = a.dropout_seed(rows[i], head);
    seeds_ = hn::Load(kUnsigned, seeds);
    gemm_into_lanes(m.keys.slice(0, key_count), into_lanes(queries, m.lanes), m.weights);
    if (!a.score_bias) return;
    const float unscale = 1 / a.scale();
    for_bias_rows(a, [&](Index key, Index lane, Index row) {
      m.weights(key, lane) += unscale * a.score_bias(row, head);
    });
  }

  // Calls visit(key, lane, row of the score bias) for each pair of a key and a query.
  template <class Visit>
  HWY_INLINE void for_bias_rows(const MultiHeadAttention& a, Visit visit) const {
    for (Index key = 0; key < key_count; ++key)
      for (Index lane = 0; lane < count; ++lane)
        visit(key, lane, a.bias_row(position_ + lane, key));
  }

  HWY_INLINE Vec score(const HeadMemory& m, Index key) const {
    return hn::IfThenElse(splat(float(key)) < visible_, Whole{0}.load(m.weights.row(key)),
                          splat(-kInfinity));
  }

  HWY_INLINE Vec dropout_factor(Index key) const {
    if (rate_ == 0) return splat(1);
    const auto is_dropped = random_24_bits(seeds_ + column_steps(key)) <
                            hn::Set(kIntegers, formulas::dropout_threshold(rate_));
    return hn::IfThenZeroElse(hn::RebindMask(kFloats, is_dropped), splat(1 / (1 - rate_)));
  }

 private:
  float rate_;
  Index position_;  // Of the first query.
  Vec visible_;
  Uints seeds_;
};

void head_attention(const MultiHeadAttention& a, Index group, Index head) {
  if (a.query_rows(group, 0) == kNoRow) return;
  prefetch_next_head(a, a.key_rows, group, head, {a.keys, a.values});
  prefetch_next_head(a, a.query_rows, group, head, {a.queries, a.output});
  const HeadMemory m(a, group, head);
  const Whole all{0};
  const Vec scale = splat(a.scale());
  for (Index first = 0; first < m.query_count; first += kLanes) {
    const QueryBlock block(a, m, group, head, first);
    Vec max = splat(-kInfinity), sum = splat(0);
    for (Index key = 0; key < block.key_count; ++key) max = hn::Max(max, block.score(m, key));
    for (Index key = 0; key < block.key_count; ++key) {
      const Vec e = exp((block.score(m, key) - max) * scale);
      sum = sum + e;
      all.store(e, m.weights.row(key));
    }
    const Vec inverse_sum = splat(1) / sum;
    for (Index key = 0; key < block.key_count; ++key)
      all.store(all.load(m.weights.row(key)) * inverse_sum * block.dropout_factor(key),
                m.weights.row(key));
    gemm_into_rows(transposed(m.weights, block.count), m.values.slice(0, block.key_count),
                   a.part(a.output, head), block.rows, false);

    HWY_ALIGN float log_sum_exp[kLanes];
    all.store(hn::MulAdd(max, scale, hn::Log(kFloats, sum)), log_sum_exp);
    for (Index i = 0; i < block.count; ++i)
      a.log_sum_exp(block.rows[i], head) = block.key_count > 0 ? log_sum_exp[i] : 0;
  }
}

// With g[j] = dropout[j] * output_grad . value[j]: score_grad[j] = weight[j] * (g[j] - weight . g)
void head_attention_backward(const MultiHeadAttention& a, Index group, Index head) {
  if (a.query_rows(group, 0) == kNoRow) return;
  prefetch_next_head(a, a.key_rows, group, head, {a.keys, a.values, a.keys_grad, a.values_grad});
  prefetch_next_head(a, a.query_rows, group, head, {a.queries, a.output_grad, a.queries_grad});
  HeadMemory m(a, group, head);
  const Floats grad_rows = m.scratch.take(kLanes, m.width);
  const Floats score_grads = m.scratch.take(m.key_capacity, kLanes);
  const std::int32_t* key_rows = a.key_rows.row(group);
  const Whole all{0};
  const Vec scale = splat(a.scale());
  for (Index first = 0; first < m.query_count; first += kLanes) {
    const QueryBlock block(a, m, group, head, first);
    const Index keys = block.key_count;
    const Floats grads = gathered(a.part(a.output_grad, head), block.rows, block.count, grad_rows);
    gemm_into_lanes(m.values.slice(0, keys), into_lanes(grads, m.lanes), score_grads);

    HWY_ALIGN float log_sum_exp[kLanes] = {};
    for (Index i = 0; i < block.count; ++i) log_sum_exp[i] = a.log_sum_exp(block.rows[i], head);
    Vec expected = splat(0);
    for (Index key = 0; key < keys; ++key) {
      const Vec weight = exp(hn::MulSub(block.score(m, key), scale, all.load(log_sum_exp)));
      const Vec g = block.dropout_factor(key) * all.load(score_grads.row(key));
      expected = hn::MulAdd(weight, g, expected);
      all.store(weight, m.weights.row(key));
      all.store(g, score_grads.row(key));
    }
    for (Index key = 0; key < keys; ++key) {
      const Vec weight = all.load(m.weights.row(key));
      all.store(scale * weight * (all.load(score_grads.row(key)) - expected), score_grads.row(key));
      all.store(weight * block.dropout_factor(key), m.weights.row(key));
    }

    if (a.score_bias)
      block.for_bias_rows(a, [&, unscale = 1 / a.scale()](Index key, Index lane, Index row) {
        a.score_bias_grads(group, row * a.heads + head) += unscale * score_grads(key, lane);
      });
    gemm_into_rows(transposed(score_grads, block.count), m.keys.slice(0, keys),
                   a.part(a.queries_grad, head), block.rows, true);
    gemm_into_rows(row_major(score_grads.slice(0, keys)), block.queries, a.part(a.keys_grad, head),
                   key_rows, true);
    gemm_into_rows(row_major(m.weights.slice(0, keys)), grads, a.part(a.values_grad, head),
                   key_rows, true);
  }
}
