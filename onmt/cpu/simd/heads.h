// Multi-head attention in training, for one head of one group. Its rows are first copied together:
// in the batch they lie a whole step apart, and would compete for the same sets of the cache.
//
// Each lane takes one query, so weights are [keys, kLanes], and no sum runs across a vector.

constexpr Index kMixedRows = 8;

class HeadScratch {
 public:
  HWY_INLINE explicit HeadScratch(Index floats) {
    thread_local std::vector<float> memory;
    free_ = room_in(memory, floats);
  }

  HWY_INLINE Floats take(Index rows, Index cols) {
    return {std::exchange(free_, free_ + rows * cols), rows, cols};
  }

 private:
  float* free_;
};

// Rows are padded with zeros to whole vectors.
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

// The processor does not foresee such rows, and would wait for them one by one.
HWY_INLINE void prefetch_head(const MultiHeadAttention& a, Ids table, Index group, Index head,
                              std::initializer_list<Floats> tensors) {
  constexpr Index kMaxRows = 64;
  for (const Floats& tensor : tensors) {
    const Floats part = a.part(tensor, head);
    for (Index i = 0; i < std::min(table.cols, kMaxRows) && table(group, i) != kNoRow; ++i)
      for (Index col = 0; col < part.cols; col += 16)
        __builtin_prefetch(&part(table(group, i), col), 0, 2);
  }
}

// A left operand in scratch memory, which can be read up to the next multiple of kMixedRows.
struct Mixer {
  const float* data;
  Index rows;
  Index row_step;
  Index k_step;
};

HWY_INLINE Mixer as_it_lies(Floats t) { return {t.data, t.rows, t.stride, 1}; }
HWY_INLINE Mixer transposed(Floats t, Index rows) { return {t.data, rows, 1, t.stride}; }

// Calls take(row, at, vector) for each vector of left * right.
template <class Take>
HWY_INLINE void mix(Mixer left, Floats right, Take take) {
  for_vectors(right.cols, [&](auto at) ONMT_BODY {
    for (Index first = 0; first < left.rows; first += kMixedRows) {
      Vec sums[kMixedRows];
      ONMT_UNROLL
      for (Vec& sum : sums) sum = splat(0);
      const float* factors = left.data + first * left.row_step;
      for (Index k = 0; k < right.rows; ++k, factors += left.k_step) {
        const Vec v = Whole{at.col}.load(right.row(k));
        ONMT_UNROLL
        for (Index i = 0; i < kMixedRows; ++i)
          sums[i] = hn::MulAdd(splat(factors[i * left.row_step]), v, sums[i]);
      }
      ONMT_UNROLL
      for (Index i = 0; i < kMixedRows; ++i)
        if (first + i < left.rows) take(first + i, at, sums[i]);
    }
  });
}

HWY_NOINLINE void mix_into_lanes(Floats left, Floats lanes, Floats to) {
  mix(as_it_lies(left), {lanes.data, lanes.rows, kLanes},
      [=](Index row, auto, Vec v) ONMT_BODY { Whole{0}.store(v, to.row(row)); });
}

HWY_NOINLINE void mix_into_rows(Mixer left, Floats right, Floats to, const std::int32_t* rows,
                                bool accumulate) {
  mix(left, right, [=](Index i, auto at, Vec v) ONMT_BODY {
    float* row = to.row(rows[i]);
    at.store(accumulate ? at.load(row) + v : v, row);
  });
}

// The scratch memory of one head, with its keys and values.
struct HeadMemory {
  Index query_count;
  Index key_count;
  Index width;     // The head's size, padded.
  Index key_room;  // With what a Mixer may read.
  HeadScratch scratch;
  Floats keys;
  Floats values;
  Floats weights;
  Floats lanes;
  Floats queries;

  HWY_INLINE HeadMemory(const MultiHeadAttention& a, Index group, Index head)
      : query_count(listed_in(a.query_rows, group)),
        key_count(listed_in(a.key_rows, group)),
        width(round_up(a.head_size(), kLanes)),
        key_room(key_count + kMixedRows),
        scratch(2 * key_room * (width + kLanes) + 3 * kLanes * width),
        keys(gathered(a.part(a.keys, head), a.key_rows.row(group), key_count,
                      scratch.take(key_room, width))),
        values(gathered(a.part(a.values, head), a.key_rows.row(group), key_count,
                        scratch.take(key_room, width))),
        weights(scratch.take(key_room, kLanes)),
        lanes(scratch.take(width, kLanes)),
        queries(scratch.take(kLanes, width)) {}
};

// Up to kLanes queries. Making it puts their unscaled scores into the memory's weights.
class QueryBlock {
 public:
  const std::int32_t* rows;
  Index count;
  Index key_count;  // That the last of them sees.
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
    seeds_ = hn::Load(kWords, seeds);
    mix_into_lanes(m.keys.slice(0, key_count), into_lanes(queries, m.lanes), m.weights);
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

  // MultiHeadAttention::kept.
  HWY_INLINE Vec kept(Index key) const {
    if (rate_ == 0) return splat(1);
    const auto is_dropped = random_24_bits(seeds_ + column_steps(key)) <
                            hn::Set(kIntegers, formulas::dropout_threshold(rate_));
    return hn::IfThenZeroElse(hn::RebindMask(kFloats, is_dropped), splat(1 / (1 - rate_)));
  }

 private:
  float rate_;
  Index position_;  // Of the first query.
  Vec visible_;
  Words seeds_;
};

void head_attention(const MultiHeadAttention& a, Index group, Index head) {
  if (a.query_rows(group, 0) == kNoRow) return;
  prefetch_head(a, a.key_rows, group, head, {a.keys, a.values});
  prefetch_head(a, a.query_rows, group, head, {a.queries, a.output});
  const HeadMemory m(a, group, head);
  const Whole all{0};
  const Vec scale = splat(a.scale());
  for (Index first = 0; first < m.query_count; first += kLanes) {
    const QueryBlock block(a, m, group, head, first);
    Vec largest = splat(-kInfinity), total = splat(0);
    for (Index key = 0; key < block.key_count; ++key)
      largest = hn::Max(largest, block.score(m, key));
    for (Index key = 0; key < block.key_count; ++key) {
      const Vec e = exp((block.score(m, key) - largest) * scale);
      total = total + e;
      all.store(e, m.weights.row(key));
    }
    const Vec share = splat(1) / total;
    for (Index key = 0; key < block.key_count; ++key)
      all.store(all.load(m.weights.row(key)) * share * block.kept(key), m.weights.row(key));
    mix_into_rows(transposed(m.weights, block.count), m.values.slice(0, block.key_count),
                  a.part(a.output, head), block.rows, false);

    HWY_ALIGN float log_sum_exp[kLanes];
    all.store(hn::MulAdd(largest, scale, hn::Log(kFloats, total)), log_sum_exp);
    for (Index i = 0; i < block.count; ++i)
      a.log_sum_exp(block.rows[i], head) = block.key_count > 0 ? log_sum_exp[i] : 0;
  }
}

// With g[j] = kept[j] * output_grad . value[j]: score_grad[j] = weight[j] * (g[j] - weight . g)
void head_attention_backward(const MultiHeadAttention& a, Index group, Index head) {
  if (a.query_rows(group, 0) == kNoRow) return;
  prefetch_head(a, a.key_rows, group, head, {a.keys, a.values, a.keys_grad, a.values_grad});
  prefetch_head(a, a.query_rows, group, head, {a.queries, a.output_grad, a.queries_grad});
  HeadMemory m(a, group, head);
  const Floats grad_rows = m.scratch.take(kLanes, m.width);
  const Floats score_grads = m.scratch.take(m.key_room, kLanes);
  const std::int32_t* key_rows = a.key_rows.row(group);
  const Whole all{0};
  const Vec scale = splat(a.scale());
  for (Index first = 0; first < m.query_count; first += kLanes) {
    const QueryBlock block(a, m, group, head, first);
    const Index keys = block.key_count;
    const Floats grads = gathered(a.part(a.output_grad, head), block.rows, block.count, grad_rows);
    mix_into_lanes(m.values.slice(0, keys), into_lanes(grads, m.lanes), score_grads);

    HWY_ALIGN float log_sum_exp[kLanes] = {};
    for (Index i = 0; i < block.count; ++i) log_sum_exp[i] = a.log_sum_exp(block.rows[i], head);
    Vec expected = splat(0);
    for (Index key = 0; key < keys; ++key) {
      const Vec weight = exp(hn::MulSub(block.score(m, key), scale, all.load(log_sum_exp)));
      const Vec g = block.kept(key) * all.load(score_grads.row(key));
      expected = hn::MulAdd(weight, g, expected);
      all.store(weight, m.weights.row(key));
      all.store(g, score_grads.row(key));
    }
    for (Index key = 0; key < keys; ++key) {
      const Vec weight = all.load(m.weights.row(key));
      all.store(scale * weight * (all.load(score_grads.row(key)) - expected), score_grads.row(key));
      all.store(weight * block.kept(key), m.weights.row(key));
    }

    if (a.score_bias)
      block.for_bias_rows(a, [&, unscale = 1 / a.scale()](Index key, Index lane, Index row) {
        a.score_bias_grads(group, row * a.heads + head) += unscale * score_grads(key, lane);
      });
    mix_into_rows(transposed(score_grads, block.count), m.keys.slice(0, keys),
                  a.part(a.queries_grad, head), block.rows, true);
    mix_into_rows(as_it_lies(score_grads.slice(0, keys)), block.queries, a.part(a.keys_grad, head),
                  key_rows, true);
    mix_into_rows(as_it_lies(m.weights.slice(0, keys)), grads, a.part(a.values_grad, head),
                  key_rows, true);
  }
}
