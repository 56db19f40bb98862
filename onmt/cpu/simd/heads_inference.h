// Multi-head attention in inference, for all heads of one query. A step of search has few queries
// for each key, so keys and values are read in place, each row from end to end.

using Bf16 = hwy::bfloat16_t;
constexpr hn::Rebind<Bf16, FloatTag> kBf16;

void round_to_bf16(const float* from, void* to, Index count) {
  for_vectors(count, [&](auto at) ONMT_BODY {
    const Uints rounded = hn::BitCast(kUnsigned, at.load(from)) + hn::Set(kUnsigned, 0x8000);
    Bf16 lanes[kLanes];
    hn::StoreU(hn::DemoteTo(kBf16, hn::BitCast(kFloats, rounded)), kBf16, lanes);
    std::memcpy(static_cast<Bf16*>(to) + at.col, lanes, at.count * sizeof(Bf16));
  });
}

template <class At>
HWY_INLINE Vec load_memory(At at, const float* row) {
  return at.load(row);
}
HWY_INLINE Vec load_memory(Whole at, const Bf16* row) {
  return hn::PromoteTo(kFloats, hn::LoadU(kBf16, row + at.col));
}
HWY_INLINE Vec load_memory(Tail at, const Bf16* row) {
  Bf16 lanes[kLanes] = {};
  std::memcpy(lanes, row + at.col, at.count * sizeof(Bf16));
  return load_memory(Whole{0}, lanes);
}

// `Size` is the head size if that is 32, 48 or 64, so that the loops unroll, and otherwise 0.
// `Element` is the type of the keys and values.
template <Index Size, class Element>
struct QueryAttention {
  const MultiHeadAttention& a;
  const std::int32_t* key_rows;
  Index count;      // Of keys.
  Floats weights;   // [heads, count in whole vectors]
  float* products;  // [heads, kLanes keys, kLanes]

  HWY_INLINE Index size() const { return Size > 0 ? Size : a.head_size(); }
  HWY_INLINE const Element* row_of(Floats memory, Index key) const {
    return reinterpret_cast<const Element*>(memory.row(key_rows[key]));
  }

  HWY_INLINE void score(const float* query) const {
    const Index heads = a.heads, size = this->size();
    for (Index first = 0; first < count; first += kLanes) {
      const Tail present{first, std::min(kLanes, count - first)};
      for (Index j = 0; j < present.count; ++j) {
        const Element* key = row_of(a.keys, first + j);
        const Element* later = row_of(a.keys, std::min(first + j + 2, count - 1));
        for (Index head = 0; head < heads; ++head) {
          Vec sum = splat(0);
          for_vectors(size, [&](auto at) ONMT_BODY {
            if (at.col * sizeof(Element) % 64 == 0)
              __builtin_prefetch(later + head * size + at.col);
            sum = hn::MulAdd(at.load(query + head * size), load_memory(at, key + head * size), sum);
          });
          Whole{(head * kLanes + j) * kLanes}.store(sum, products);
        }
      }
      for (Index head = 0; head < heads; ++head)
        Whole{first}.store(present.or_else(sum_each(products + head * kLanes * kLanes), -kInfinity),
                           weights.row(head));
    }
  }

  HWY_INLINE void normalize(Index head, Vec scale) const {
    float* row = weights.row(head);
    Vec max = splat(-kInfinity), sum = splat(0);
    for (Whole at{0}; at.col < count; at.col += kLanes) max = hn::Max(max, at.load(row));
    max = hn::MaxOfLanes(kFloats, max);
    for (Whole at{0}; at.col < count; at.col += kLanes) {
      const Vec e = exp((at.load(row) - max) * scale);
      sum = sum + e;
      at.store(e, row);
    }
    sum = hn::SumOfLanes(kFloats, sum);
    for (Whole at{0}; at.col < count; at.col += kLanes) at.store(at.load(row) / sum, row);
  }

  // Takes `Heads` heads at once, so that enough independent sums hide the latency.
  template <Index Heads>
  HWY_INLINE void sum_head_values(Index first_head, float* output) const {
    constexpr Index kVectors = Size / kLanes;
    Vec sums[Heads * kVectors];
    ONMT_UNROLL
    for (Vec& sum : sums) sum = splat(0);
    for (Index j = 0; j < count; ++j) {
      const Element* value = row_of(a.values, j) + first_head * Size;
      ONMT_UNROLL
      for (Index i = 0; i < Heads * kVectors; ++i)
        sums[i] = hn::MulAdd(splat(weights(first_head + i / kVectors, j)),
                             load_memory(Whole{i * kLanes}, value), sums[i]);
    }
    ONMT_UNROLL
    for (Index i = 0; i < Heads * kVectors; ++i)
      Whole{first_head * Size + i * kLanes}.store(sums[i], output);
  }

  HWY_INLINE void sum_values(float* output) const {
    Index head = 0;
    if constexpr (Size > 0) {
      constexpr Index kHeads = std::max<Index>(8 * kLanes / Size, 1);
      for (; head + kHeads <= a.heads; head += kHeads) sum_head_values<kHeads>(head, output);
    }
    for (; head < a.heads; ++head)
      for_vectors(size(), [&](auto at) ONMT_BODY {
        Vec sum = splat(0);
        for (Index j = 0; j < count; ++j)
          sum = hn::MulAdd(splat(weights(head, j)),
                           load_memory(at, row_of(a.values, j) + head * size()), sum);
        at.store(sum, output + head * size());
      });
  }
};

template <Index Size, class Element>
HWY_NOINLINE void attend_with_query(const MultiHeadAttention& a, Index row, Index position,
                                    const std::int32_t* key_rows, Index count) {
  HeadScratch scratch(a.heads * (kLanes * kLanes + round_up(count, kLanes)));
  float* products = scratch.take(a.heads, kLanes * kLanes).data;
  const QueryAttention<Size, Element> query{
      a, key_rows, count, scratch.take(a.heads, round_up(count, kLanes)), products};
  query.score(a.queries.row(row));
  const float unscale = 1 / a.scale();
  for (Index key = 0; a.score_bias && key < count; ++key) {
    const float* bias = a.score_bias.row(a.bias_row(position, key));
    for (Index head = 0; head < a.heads; ++head) query.weights(head, key) += bias[head] * unscale;
  }
  const Vec scale = splat(a.scale());
  for (Index head = 0; head < a.heads; ++head) query.normalize(head, scale);
  query.sum_values(a.output.row(row));
  if (!a.mean_weights) return;
  std::fill_n(a.mean_weights.row(row), a.mean_weights.cols, 0.F);
  for (Index head = 0; head < a.heads; ++head)
    add_scaled(1 / float(a.heads), query.weights.row(head), a.mean_weights.row(row), count);
}

template <class Element>
auto attention_for(Index head_size) {
  const Index size = kLanes >= 8 ? head_size : 0;
  return size == 64   ? attend_with_query<64, Element>
         : size == 48 ? attend_with_query<48, Element>
         : size == 32 ? attend_with_query<32, Element>
                      : attend_with_query<0, Element>;
}

void query_attention(const MultiHeadAttention& a, Index group, Index query) {
  const Index row = a.query_rows(group, query);
  if (row == kNoRow) return;
  const Index query_count = sequence_length(a.query_rows, group);
  const Index key_count = sequence_length(a.key_rows, group);
  const Index position = MultiHeadAttention::position(query, query_count, key_count);
  const Index count = a.visible(query, query_count, key_count);
  const auto attend =
      a.has_bf16_memory ? attention_for<Bf16>(a.head_size()) : attention_for<float>(a.head_size());
  attend(a, row, position, a.key_rows.row(group), count);
}
