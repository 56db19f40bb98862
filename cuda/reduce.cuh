// Reductions in a fixed order. Every thread takes part and gets the result.
#pragma once

#include <cmath>

#include "cuda/launch.cuh"

namespace onmt::cuda {

__device__ inline int lane() { return int(threadIdx.x) % kWarp; }
__device__ inline int warp() { return int(threadIdx.x) / kWarp; }
__device__ inline int warp_count() { return int(blockDim.x) / kWarp; }

// A value and where it was found.
struct Candidate {
  float value;
  int id;
};

__device__ inline float exchange(float x, int distance) {
  return __shfl_xor_sync(~0U, x, distance);
}
__device__ inline Candidate exchange(Candidate c, int distance) {
  return {__shfl_xor_sync(~0U, c.value, distance), __shfl_xor_sync(~0U, c.id, distance)};
}

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Arg max. Of equal values, the lower id wins.
struct Best {
  __device__ Candidate operator()(Candidate a, Candidate b) const {
    return b.value > a.value || (b.value == a.value && b.id < a.id) ? b : a;
  }
};

template <class T, class Combine>
__device__ T warp_reduce(T x, Combine combine) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) x = combine(x, exchange(x, distance));
  return x;
}

// This is also a barrier for the block.
template <class T, class Combine>
__device__ T block_reduce(T x, Combine combine) {
  __shared__ T of_warp[kMaxRowThreads / kWarp];
  x = warp_reduce(x, combine);
  if (lane() == 0) of_warp[warp()] = x;
  __syncthreads();
  x = of_warp[0];
  for (int w = 1; w < warp_count(); ++w) x = combine(x, of_warp[w]);
  __syncthreads();  // The next reduction reuses the array.
  return x;
}

__device__ inline float warp_dot(const float* a, const float* b, Index count) {
  float sum = 0;
  for (Index i = lane(); i < count; i += kWarp) sum += a[i] * b[i];
  return warp_reduce(sum, Sum());
}

// The threads of a block, sharing out indices. A thread always gets the same ones.
struct Block {
  template <class Body>
  __device__ void each(Index count, const Body& body) const {
    for (Index i = threadIdx.x; i < count; i += blockDim.x) body(i);
  }

  template <class Term>
  __device__ float sum(Index count, const Term& term) const {
    float total = 0;
    each(count, [&](Index i) { total += term(i); });
    return block_reduce(total, Sum());
  }

  template <class Term>
  __device__ float max(Index count, const Term& term) const {
    float largest = -INFINITY;
    each(count, [&](Index i) { largest = fmaxf(largest, term(i)); });
    return block_reduce(largest, Max());
  }

  // The calling thread computes this alone.
  __device__ static float dot(const float* a, const float* b, Index count) {
    float total = 0;
    for (Index i = 0; i < count; ++i) total += a[i] * b[i];
    return total;
  }
  __device__ void wait() const { __syncthreads(); }
};

// Calls done(col, sum over the rows of term(row, col)) for a strip of kWarp columns. The block's
// warps share out the rows.
template <class Term, class Done>
__device__ void sum_strip(Index strip, Index rows, Index cols, const Term& term, const Done& done) {
  __shared__ float partial[kMaxRowThreads];
  const Index col = strip * kWarp + lane();
  float sum = 0;
  if (col < cols)
    for (Index row = warp(); row < rows; row += warp_count()) sum += term(row, col);
  partial[threadIdx.x] = sum;
  __syncthreads();
  if (warp() == 0 && col < cols) {
    for (int w = 1; w < warp_count(); ++w) sum += partial[w * kWarp + lane()];
    done(col, sum);
  }
  __syncthreads();
}

// A row's maximum, and the sum of exp(x - max). Each thread reads the elements that Block gives it.
struct Softmax {
  float max;
  float sum;

  __device__ Softmax(const float* row, Index count) {
    max = Block().max(count, [&](Index i) { return row[i]; });
    sum = Block().sum(count, [&](Index i) { return expf(row[i] - max); });
  }

  // From each thread's maximum and sum over its own part of the row.
  __device__ static Softmax of_parts(float own_max, float own_sum) {
    const float max = block_reduce(own_max, Max());
    return {max, block_reduce(own_sum * expf(own_max - max), Sum())};
  }
  __device__ Softmax(float largest, float total) : max(largest), sum(total) {}

  __device__ float probability(float x) const { return expf(x - max) / sum; }
  __device__ float log_probability(float x) const { return x - max - logf(sum); }
};

}  // namespace onmt::cuda
