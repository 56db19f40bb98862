// Dot and additive attention, with a block for each query. Warps split source positions where a sum
// runs over columns; threads split columns where it runs over positions. The weights stay in global
// memory, so a source may have any length.
#include "cuda/backend.h"
#include "cuda/reduce.cuh"

namespace onmt::cuda {
namespace {

// The rows of `memory` that belong to one query's sentence.
__device__ Floats sentence_in(Floats memory, const Attention& a, Index row) {
  const Index sentence = a.sentences[row];
  return memory.slice(a.spans(sentence, 0), a.spans(sentence, 1));
}

struct Attend : Attention {
  __device__ float score(const float* q, const float* key) const {
    if (!score_vector) return warp_dot(q, key, query.cols);
    float sum = 0;
    for (Index col = lane(); col < query.cols; col += kWarp)
      sum += score_vector(0, col) * tanhf(q[col] + key[col]);
    return warp_reduce(sum, Sum());
  }

  __device__ void operator()(Index row) const {
    const Floats own_keys = sentence_in(keys, *this, row);
    const Floats own_values = sentence_in(values, *this, row);
    const Index length = own_keys.rows;
    float* w = weights.row(row);

    for (Index s = warp(); s < length; s += warp_count()) {
      const float found = score(query.row(row), own_keys.row(s));
      if (lane() == 0) w[s] = found;
    }
    __syncthreads();

    const Softmax softmax(w, length);
    for (Index s = threadIdx.x; s < weights.cols; s += blockDim.x)
      w[s] = s < length ? softmax.probability(w[s]) : 0.F;
    __syncthreads();

    for (Index col = threadIdx.x; col < context.cols; col += blockDim.x) {
      float sum = 0;
      for (Index s = 0; s < length; ++s) sum += w[s] * own_values(s, col);
      context(row, col) = sum;
    }
  }
};

struct AttendBackward : AttentionBackward {
  // Propagates the scores' gradient `w` to one column of the query, the keys and the score vector.
  __device__ void score_backward(Index row, Index col, const float* w) const {
    const Attention& a = forward;
    const Floats keys = sentence_in(a.keys, a, row);
    const Floats key_grads = sentence_in(keys_grad, a, row);
    const float query = a.query(row, col);
    float to_query = 0;
    float to_vector = 0;
    for (Index s = 0; s < keys.rows; ++s) {
      if (a.score_vector) {
        const float t = tanhf(query + keys(s, col));
        const float grad = w[s] * a.score_vector(0, col) * (1 - t * t);
        to_query += grad;
        key_grads(s, col) += grad;
        to_vector += w[s] * t;
      } else {
        to_query += w[s] * keys(s, col);
        key_grads(s, col) += w[s] * query;
      }
    }
    query_grad(row, col) += to_query;
    if (a.score_vector) score_vector_grads(row, col) = to_vector;
  }

  __device__ void operator()(Index row) const {
    const Attention& a = forward;
    const Floats values = sentence_in(a.values, a, row);
    const Floats value_grads = sentence_in(values_grad, a, row);
    const float* grad = context_grad.row(row);
    float* w = a.weights.row(row);

    float expected = 0;
    for (Index col = threadIdx.x; col < values.cols; col += blockDim.x) {
      expected += grad[col] * a.context(row, col);
      for (Index s = 0; s < values.rows; ++s) value_grads(s, col) += w[s] * grad[col];
    }
    expected = block_reduce(expected, Sum());  // Past its barrier, the weights can be overwritten.

    for (Index s = warp(); s < values.rows; s += warp_count()) {
      const float weight_grad = warp_dot(grad, values.row(s), values.cols);
      if (lane() == 0) w[s] *= weight_grad - expected;
    }
    __syncthreads();

    for (Index col = threadIdx.x; col < values.cols; col += blockDim.x) score_backward(row, col, w);
  }
};

}  // namespace

void CudaBackend::attention(const Attention& args) {
  for_rows(queue_, "attending", args.query.rows, args.query.cols, Attend{args});
}

void CudaBackend::attention_backward(const AttentionBackward& args) {
  const Floats query = args.forward.query;
  for_rows(queue_, "computing attention's gradient", query.rows, query.cols, AttendBackward{args});
}

}  // namespace onmt::cuda
