#pragma once

#include "onmt/tensor/tensor.h"

namespace onmt {

// A tensor and, in training, its gradient. Gradients start at zero and are added to, so a slice of
// a Var is a Var and needs no op of its own. Data that is not learned has no gradient. A bf16
// gradient is different: its first writer overwrites it (see Context::must_accumulate).
struct Var {
  Tensor value;
  Tensor grad;
  Tensor bf16_copy;  // Optional: the value again, from an op that could write both at once.

  // False for an absent Var, which stands for zeros, such as the state before the first step.
  explicit operator bool() const { return bool(value); }

  Index rows() const { return value.rows; }
  Index cols() const { return value.cols; }

  Var slice(Index first, Index count) const {
    return {value.slice(first, count), grad.slice(first, count)};
  }
  Var columns(Index first, Index count) const {
    return {value.columns(first, count), grad.columns(first, count)};
  }
};

}  // namespace onmt
