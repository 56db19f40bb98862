// Dot and additive attention, for one query. Its sentence stays in the cache between passes.

struct Span {
  Index first;
  Index length;

  HWY_INLINE Span(const Attention& a, Index row)
      : first(a.spans(a.sentences[row], 0)), length(a.spans(a.sentences[row], 1)) {}
};

HWY_INLINE float additive_score(const Attention& a, const float* query, const float* key) {
  Vec sum = splat(0);
  for_vectors(a.query.cols, [&](auto at) ONMT_BODY {
    sum = hn::MulAdd(at.load(a.score_vector.data), tanh(at.load(query) + at.load(key)), sum);
  });
  return sum_of(sum);
}

HWY_INLINE void softmax(float* scores, Index count) {
  if (count == 0) return;
  const float max = *std::max_element(scores, scores + count);
  Vec sum = splat(0);
  for_vectors(count, [&](auto at) ONMT_BODY {
    const Vec e = at.or_else(exp(at.load(scores) - splat(max)), 0);
    sum = sum + e;
    at.store(e, scores);
  });
  const Vec scale = splat(1 / sum_of(sum));
  for_vectors(count, [&](auto at) ONMT_BODY { at.store(at.load(scores) * scale, scores); });
}

void attention(const Attention& a, Index row) {
  const Span span(a, row);
  const float* query = a.query.row(row);
  float* weights = a.weights.row(row);
  for (Index s = 0; s < span.length; ++s) {
    const float* key = a.keys.row(span.first + s);
    weights[s] = a.score_vector ? additive_score(a, query, key) : dot(query, key, a.query.cols);
  }
  softmax(weights, span.length);
  std::fill(weights + span.length, weights + a.weights.cols, 0.F);

  const Floats values = a.values.slice(span.first, span.length);
  float* context = a.context.row(row);
  for_vectors(a.context.cols, [&](auto at) ONMT_BODY {
    Vec sum = splat(0);
    for (Index s = 0; s < values.rows; ++s)
      sum = hn::MulAdd(splat(weights[s]), at.load(values.row(s)), sum);
    at.store(sum, context);
  });
}

HWY_INLINE void additive_score_backward(const AttentionBackward& b, Index row, Index key_row,
                                        float score_grad) {
  const Attention& a = b.forward;
  float* query_grad = b.query_grad.row(row);
  float* key_grad = b.keys_grad.row(key_row);
  float* vector_grad = b.score_vector_grads.row(row);
  for_vectors(a.query.cols, [&](auto at) ONMT_BODY {
    const Vec t = tanh(at.load(a.query.row(row)) + at.load(a.keys.row(key_row)));
    const Vec grad = splat(score_grad) * at.load(a.score_vector.data) * tanh_derivative(t);
    at.store(at.load(query_grad) + grad, query_grad);
    at.store(at.load(key_grad) + grad, key_grad);
    at.store(hn::MulAdd(splat(score_grad), t, at.load(vector_grad)), vector_grad);
  });
}

// score_grad[s] = weight[s] * (context_grad . value[s] - context_grad . context)
void attention_backward(const AttentionBackward& b, Index row) {
  const Attention& a = b.forward;
  const Span span(a, row);
  const Index size = a.query.cols;
  const float* context_grad = b.context_grad.row(row);
  const float expected = dot(context_grad, a.context.row(row), size);
  if (a.score_vector) std::fill_n(b.score_vector_grads.row(row), size, 0.F);

  for (Index s = 0; s < span.length; ++s) {
    const Index source = span.first + s;
    float& weight = a.weights(row, s);
    add_scaled(weight, context_grad, b.values_grad.row(source), size);
    weight *= dot(context_grad, a.values.row(source), size) - expected;
    if (a.score_vector) {
      additive_score_backward(b, row, source, weight);
    } else {
      add_scaled(weight, a.keys.row(source), b.query_grad.row(row), size);
      add_scaled(weight, a.query.row(row), b.keys_grad.row(source), size);
    }
  }
}

void arc_scores(const ArcScores& a, Index sentence) {
  const std::int32_t* rows = a.sentences.row(sentence);
  const Index length = sequence_length(a.sentences, sentence);
  for (Index i = 0; i < length; ++i)
    for (Index j = 0; j < a.scores.cols; ++j)
      a.scores(rows[i], j) =
          j < length ? dot(a.dependents.row(rows[i]), a.heads.row(rows[j]), a.heads.cols)
                     : ArcScores::kMasked;
}

void arc_scores_backward(const ArcScores& a, Index sentence) {
  const std::int32_t* rows = a.sentences.row(sentence);
  const Index length = sequence_length(a.sentences, sentence);
  for (Index i = 0; i < length; ++i)
    for_vectors(a.heads.cols, [&](auto at) ONMT_BODY {
      Vec as_dependent = at.load(a.dependents_grad.row(rows[i])),
          as_head = at.load(a.heads_grad.row(rows[i]));
      for (Index j = 0; j < length; ++j) {
        as_dependent = hn::MulAdd(splat(a.scores_grad(rows[i], j)), at.load(a.heads.row(rows[j])),
                                  as_dependent);
        as_head = hn::MulAdd(splat(a.scores_grad(rows[j], i)), at.load(a.dependents.row(rows[j])),
                             as_head);
      }
      at.store(as_dependent, a.dependents_grad.row(rows[i]));
      at.store(as_head, a.heads_grad.row(rows[i]));
    });
}
