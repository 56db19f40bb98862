// Eight neighbouring columns of an fp32 or a bf16 tensor, in the registers of one thread.
#pragma once

#include <cuda_bf16.h>

#include <cstring>

#include "cuda/reduce.cuh"
#include "onmt/tensor/gpu_kernels.h"

namespace onmt::cuda {

using Bf16Bits = std::uint16_t;

template <class To, class From>
__device__ To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

// The first of a pair lies at the lower address.
__device__ inline std::uint32_t bf16_pair(float first, float second) {
  return same_bits<std::uint32_t>(__floats2bfloat162_rn(first, second));
}
__device__ inline float first_of(std::uint32_t pair) { return same_bits<float>(pair << 16); }
__device__ inline float second_of(std::uint32_t pair) {
  return same_bits<float>(pair & 0xFFFF0000U);
}

__device__ inline Bf16Bits* bf16_at(const Tensor& t, Index row, Index col) {
  return static_cast<Bf16Bits*>(t.data) + row * t.stride + col;
}
__device__ inline Floats floats_of(const Tensor& t) {
  return {static_cast<float*>(t.data), t.rows, t.cols, t.stride};
}

struct Vector {
  float at[kVectorCols] = {};

  template <class Body>
  __device__ static void each(const Body& body) {
#pragma unroll
    for (int i = 0; i < kVectorCols; ++i) body(i);
  }

  __device__ static Vector load(Floats from, Index row, Index col) {
    const auto a = same_bits<float4>(load_16_bytes(&from(row, col)));
    const auto b = same_bits<float4>(load_16_bytes(&from(row, col + 4)));
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
  }
  __device__ static Vector load(const Tensor& from, Index row, Index col) {
    if (from.type == DType::float32) return load(floats_of(from), row, col);
    const uint4 p = load_16_bytes(bf16_at(from, row, col));
    return {{first_of(p.x), second_of(p.x), first_of(p.y), second_of(p.y), first_of(p.z),
             second_of(p.z), first_of(p.w), second_of(p.w)}};
  }

  __device__ void store(Floats to, Index row, Index col) const {
    store_16_bytes(&to(row, col), same_bits<uint4>(float4{at[0], at[1], at[2], at[3]}));
    store_16_bytes(&to(row, col + 4), same_bits<uint4>(float4{at[4], at[5], at[6], at[7]}));
  }
  __device__ void store(const Tensor& to, Index row, Index col) const {
    if (to.type == DType::float32) return store(floats_of(to), row, col);
    store_16_bytes(bf16_at(to, row, col), {bf16_pair(at[0], at[1]), bf16_pair(at[2], at[3]),
                                           bf16_pair(at[4], at[5]), bf16_pair(at[6], at[7])});
  }

  __device__ float dot(const Vector& other) const {
    float sum = 0;
    each([&](int i) { sum += at[i] * other.at[i]; });
    return sum;
  }
  __device__ float sum() const { return dot({{1, 1, 1, 1, 1, 1, 1, 1}}); }
};

// Divides a block into teams of whole warps. A team works on one row, and each thread on a Vector.
struct Teams {
  int size;  // The threads of a team.

  __host__ __device__ int count() const { return size < kBlockThreads ? kBlockThreads / size : 1; }
  int threads() const { return count() * size; }
  // What sum_over_teams() needs.
  std::size_t shared_bytes() const { return threads() * sizeof(Vector); }

  __device__ int team() const { return int(threadIdx.x) / size; }
  __device__ int member() const { return int(threadIdx.x) % size; }

  // All threads of the block call these two together.
  __device__ float sum_within_team(float x) const {
    __shared__ float of_warp[kMaxRowThreads / kWarp];
    x = warp_reduce(x, Sum());
    if (lane() == 0) of_warp[warp()] = x;
    __syncthreads();
    x = 0;
    for (int w = 0; w < size / kWarp; ++w) x += of_warp[team() * size / kWarp + w];
    __syncthreads();
    return x;
  }

  // Only the first team gets the result.
  __device__ Vector sum_over_teams(Vector x) const {
    float* shared = dynamic_shared_floats();
    Vector::each([&](int i) { shared[i * blockDim.x + threadIdx.x] = x.at[i]; });
    __syncthreads();
    for (int other = 1; team() == 0 && other < count(); ++other)
      Vector::each([&](int i) { x.at[i] += shared[i * blockDim.x + other * size + member()]; });
    __syncthreads();
    return x;
  }
};

}  // namespace onmt::cuda
