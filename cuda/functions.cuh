// Scalar functions for device code.
#pragma once

#include <cmath>

#include "onmt/base/index.h"

namespace onmt::cuda {

__device__ inline float sigmoid(float x) { return 1 / (1 + expf(-x)); }
__device__ inline float relu(float x) { return x < 0 ? 0.F : x; }  // Unlike fmaxf, it keeps NaN.

__device__ inline float thread_dot(const float* a, const float* b, Index count) {
  float sum = 0;
  for (Index i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace onmt::cuda
