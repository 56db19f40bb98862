// Multi-head attention. A block computes one head of one query, or in backward also of one key. It
// takes the keys (or queries) a tile at a time: each thread writes one weight to shared memory, and
// then the threads split the columns. The online softmax is rescaled from tile to tile (Milakov and
// Gimelshein, 2018).
#include "cuda/backend.h"
#include "cuda/reduce.cuh"

namespace onmt::cuda {
namespace {

// The head, the group and the entry of a row table that a block works on.
struct Coordinates {
  Index head;
  Index entry;
  Index group;
  Index query_count;
  Index key_count;

  __device__ Coordinates(const MultiHeadAttention& a, Ids table, Index block)
      : head(block % a.heads),
        entry(block / a.heads % table.cols),
        group(block / a.heads / table.cols),
        query_count(sequence_length(a.query_rows, group)),
        key_count(sequence_length(a.key_rows, group)) {}
};

__device__ float head_dot(const MultiHeadAttention& a, Index head, Floats left, Index left_row,
                          Floats right, Index right_row) {
  return Block::dot(a.part(left, head).row(left_row), a.part(right, head).row(right_row),
                    a.head_size());
}

// `query` and `key` are entries of the group's tables.
__device__ float score_of(const MultiHeadAttention& a, const Coordinates& at, Index head,
                          Index query, Index key) {
  const float score = a.scale() * head_dot(a, head, a.queries, a.query_rows(at.group, query),
                                           a.keys, a.key_rows(at.group, key));
  if (!a.score_bias) return score;
  const Index position = MultiHeadAttention::position(query, at.query_count, at.key_count);
  return score + a.score_bias(a.bias_row(position, key), head);
}

__device__ Index tile_size(Index first, Index end) {
  return end - first < blockDim.x ? end - first : blockDim.x;
}

// to += the sum of tile[i] * from[rows[i]], once every thread has written its entry of the tile.
__device__ void add_tile(const float* tile, Index count, Floats from, const std::int32_t* rows,
                         float* to) {
  __syncthreads();
  Block().each(from.cols, [&](Index col) {
    float sum = 0;
    for (Index i = 0; i < count; ++i) sum += tile[i] * from(rows[i], col);
    to[col] += sum;
  });
  __syncthreads();
}

struct AttendWithHead : MultiHeadAttention {
  __device__ void operator()(Index block) const {
    __shared__ float weights[kMaxRowThreads];
    const Coordinates at(*this, query_rows, block);
    if (at.entry >= at.query_count) return;
    const Index row = query_rows(at.group, at.entry);
    const Index end = visible(at.entry, at.query_count, at.key_count);
    float* out = part(output, at.head).row(row);

    float max = -INFINITY;
    float sum = 0;
    for (Index first = 0; first < end; first += blockDim.x) {
      const Index key = first + threadIdx.x;
      const float score = key < end ? score_of(*this, at, at.head, at.entry, key) : -INFINITY;
      const float old_max = max;
      max = fmaxf(old_max, block_reduce(score, Max()));
      const float rescale = expf(old_max - max);
      const float weight = expf(score - max);
      sum = sum * rescale + block_reduce(weight, Sum());
      weights[threadIdx.x] = weight * dropout_factor(row, at.head, key);
      Block().each(head_size(),
                   [&](Index col) { out[col] = first > 0 ? out[col] * rescale : 0.F; });
      add_tile(weights, tile_size(first, end), part(values, at.head), &key_rows(at.group, first),
               out);
    }
    Block().each(head_size(), [&](Index col) { out[col] /= sum; });
    if (threadIdx.x == 0) log_sum_exp(row, at.head) = max + logf(sum);
  }
};

struct MeanWeight : MultiHeadAttention {
  __device__ void operator()(Index query, Index key) const {
    const Coordinates at(*this, query_rows, query * heads);
    if (at.entry >= at.query_count) return;
    const Index row = query_rows(at.group, at.entry);
    float sum = 0;
    if (key < visible(at.entry, at.query_count, at.key_count))
      for (Index head = 0; head < heads; ++head)
        sum += expf(score_of(*this, at, head, at.entry, key) - log_sum_exp(row, head));
    mean_weights(row, key) = sum / float(heads);
  }
};

// The attention weight and the score's gradient, for one query and one key.
struct PairGrad {
  float weight;  // After dropout.
  float score_grad;

  __device__ PairGrad(const MultiHeadAttention& a, const Coordinates& at, Index query, Index key) {
    const Index row = a.query_rows(at.group, query);
    const Index key_row = a.key_rows(at.group, key);
    const float probability =
        expf(score_of(a, at, at.head, query, key) - a.log_sum_exp(row, at.head));
    weight = probability * a.dropout_factor(row, at.head, key);
    score_grad =
        a.scale() * (weight * head_dot(a, at.head, a.output_grad, row, a.values, key_row) -
                     probability * head_dot(a, at.head, a.output_grad, row, a.output, row));
  }
};

struct QueryGrad : MultiHeadAttention {
  __device__ void operator()(Index block) const {
    __shared__ float score_grads[kMaxRowThreads];
    const Coordinates at(*this, query_rows, block);
    if (at.entry >= at.query_count) return;
    const Index end = visible(at.entry, at.query_count, at.key_count);
    for (Index first = 0; first < end; first += blockDim.x) {
      if (first + threadIdx.x < end)
        score_grads[threadIdx.x] = PairGrad(*this, at, at.entry, first + threadIdx.x).score_grad;
      add_tile(score_grads, tile_size(first, end), part(keys, at.head), &key_rows(at.group, first),
               part(queries_grad, at.head).row(query_rows(at.group, at.entry)));
    }
  }
};

struct KeyAndValueGrad : MultiHeadAttention {
  __device__ void operator()(Index block) const {
    __shared__ float weights[kMaxRowThreads];
    __shared__ float score_grads[kMaxRowThreads];
    const Coordinates at(*this, key_rows, block);
    if (at.entry >= at.key_count) return;
    const Index row = key_rows(at.group, at.entry);
    const Index first_query = at.entry + 1 - visible(0, at.query_count, at.key_count);
    for (Index first = first_query > 0 ? first_query : 0; first < at.query_count;
         first += blockDim.x) {
      if (first + threadIdx.x < at.query_count) {
        const PairGrad pair(*this, at, first + threadIdx.x, at.entry);
        weights[threadIdx.x] = pair.weight;
        score_grads[threadIdx.x] = pair.score_grad;
      }
      const Index count = tile_size(first, at.query_count);
      const std::int32_t* rows = &query_rows(at.group, first);
      add_tile(score_grads, count, part(queries, at.head), rows, part(keys_grad, at.head).row(row));
      add_tile(weights, count, part(output_grad, at.head), rows,
               part(values_grad, at.head).row(row));
    }
  }
};

// A thread sums one head's gradient for one row of the bias, over one group's queries.
struct ScoreBiasGrad : MultiHeadAttention {
  __device__ void operator()(Index group, Index col) const {
    const Coordinates at(*this, query_rows, group * query_rows.cols * heads + col % heads);
    const Index row = col / heads;
    float sum = 0;
    for (Index query = 0; query < at.query_count; ++query) {
      const Index key = position(query, at.query_count, at.key_count) + row - score_bias.rows / 2;
      const Index seen = visible(query, at.query_count, at.key_count);
      const Index end = row + 1 == score_bias.rows || key >= seen ? seen : key + 1;
      for (Index k = row == 0 || key < 0 ? 0 : key; k < end; ++k)
        sum += PairGrad(*this, at, query, k).score_grad;
    }
    score_bias_grads(group, col) += sum / scale();
  }
};

}  // namespace

void CudaBackend::head_attention(const MultiHeadAttention& args) {
  const Index queries = args.query_rows.size();
  for_rows(queue_, "attending", queries * args.heads, args.head_size(), AttendWithHead{args});
  if (args.mean_weights)
    for_elements(queue_, "attending", queries, args.mean_weights.cols, MeanWeight{args});
}

void CudaBackend::head_attention_backward(const MultiHeadAttention& args) {
  constexpr const char* kDoing = "computing attention's gradient";
  const Index heads = args.query_rows.rows * args.heads;
  for_rows(queue_, kDoing, heads * args.query_rows.cols, args.head_size(), QueryGrad{args});
  for_rows(queue_, kDoing, heads * args.key_rows.cols, args.head_size(), KeyAndValueGrad{args});
  if (args.score_bias)
    for_elements(queue_, kDoing, args.query_rows.rows, args.score_bias.size(), ScoreBiasGrad{args});
}

}  // namespace onmt::cuda
