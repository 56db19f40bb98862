#pragma once

#include "onmt/tensor/formulas.h"

namespace onmt::cuda {

__device__ inline float normal_cdf(float x) { return 0.5F * erfcf(-0.70710678F * x); }

__device__ inline float gelu_tanh_gate(float x) {
  return formulas::sigmoid(x * (formulas::kGeluLinear + formulas::kGeluCubic * x * x));
}

__device__ inline float activated(Activation::Function function, float x) {
  using Function = Activation::Function;
  if (function == Function::relu) return formulas::relu(x);
  if (function == Function::tanh) return tanhf(x);
  if (function == Function::gelu) return x * normal_cdf(x);
  return x * (function == Function::silu ? formulas::sigmoid(x) : gelu_tanh_gate(x));
}

// At x, where the function's value is y.
__device__ inline float derivative(Activation::Function function, float x, float y) {
  using Function = Activation::Function;
  if (function == Function::relu) return y > 0 ? 1.F : 0.F;
  if (function == Function::tanh) return 1 - y * y;
  if (function == Function::gelu) return normal_cdf(x) + x * 0.39894228F * expf(-0.5F * x * x);
  if (function == Function::silu) return formulas::sigmoid(x) + y * (1 - formulas::sigmoid(x));
  const float gate = gelu_tanh_gate(x);
  return gate + y * (1 - gate) * (formulas::kGeluLinear + 3 * formulas::kGeluCubic * x * x);
}

}  // namespace onmt::cuda
