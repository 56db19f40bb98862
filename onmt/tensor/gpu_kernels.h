// The kernels of the fast paths, which only a GPU has. Each stands for several plain kernels, with
// which it is compared before its first use on a device. Their tensors may be bf16 or fp32; sums
// are always fp32.
#pragma once

#include <cstdint>

#include "onmt/tensor/recurrent.h"
#include "onmt/tensor/transformer.h"

namespace onmt {

// A thread loads this many columns at once. Only a Product takes tensors of other widths.
inline constexpr Index kVectorCols = 8;

inline bool fits_vectors(const Tensor& t) {
  return t.cols % kVectorCols == 0 && t.stride % kVectorCols == 0 &&
         reinterpret_cast<std::uintptr_t>(t.data) % 16 == 0;
}

template <class... Tensors>
double typed_bytes_of(const Tensors&... tensors) {
  return double(((tensors ? tensors.size() * size_of(tensors.type) : 0) + ...));
}

// out (+)= a * b + bias, and then ReLU. The factors have one type; the bias has that of `out`.
struct Product {
  Tensor a;
  Tensor b;
  bool transposes_a = false;
  bool transposes_b = false;
  Tensor bias;  // Optional: [1, out.cols]
  Tensor out;
  bool accumulate = false;
  bool applies_relu = false;

  Work work() const {
    return {2.0 * double(out.size() * (transposes_a ? a.rows : a.cols)), typed_bytes_of(a, b, out)};
  }
};

// to = residual + dropout(function(from) * gate). All but `from` and `to` are optional, and those
// two may be the same memory. Backward overwrites the gradients that are given.
struct Pointwise {
  Tensor from;
  Tensor to;
  bool has_function = false;
  Activation::Function function = Activation::Function::relu;
  Tensor gate;
  Dropout dropout;  // Its keys, site and rate.
  Tensor residual;

  Tensor to_grad;
  Tensor from_grad;
  Tensor gate_grad;
  Floats partial_sums;  // Optional: [parts, cols], whose rows add up to those of from's gradient.

  // Enough parts to fill a large GPU, with a block for each part and 256 columns.
  static Index parts_for(Index rows, Index cols) {
    return std::min(ceil_div(rows, 8), ceil_div(512, ceil_div(cols, 256)));
  }
  Work work() const { return {0, typed_bytes_of(from, to, gate, residual)}; }
  Work backward_work() const {
    return {0, typed_bytes_of(to_grad, from_grad, gate_grad, has_function ? from : Tensor{})};
  }
};

// LayerNorm of an fp32 input, whose output is fp32, bf16 or both.
struct MixedNorm {
  static constexpr Index kMaxCols = 4096;

  LayerNorm norm;  // Its `output` is optional. Of its gradients, only input_grad counts.
  Tensor bf16_output;
  Tensor output_grad;
  Floats partial_sums;  // [parts, 2 * cols]: terms of the gain's gradient, then of the bias's.

  static Index parts_for(Index rows) { return std::min<Index>(ceil_div(rows, 4), 528); }
  Work work() const { return {0, bytes_of(norm.input, norm.output) + typed_bytes_of(bf16_output)}; }
  Work backward_work() const { return {0, 3 * bytes_of(norm.input) + typed_bytes_of(output_grad)}; }
};

// Each SumRows of a list, in few launches. No total is in the list twice.
struct SumRowsOfEach {
  std::span<const SumRows> sums;  // In host memory.

  Work work() const {
    Work total;
    for (const SumRows& sum : sums) total.bytes += sum.work().bytes;
    return total;
  }
};

// MultiHeadAttention in bf16, on tensor cores. Backward overwrites the gradients.
struct TiledAttention {
  static constexpr Index kMaxHeadSize = 128;

  struct Operands {
    Tensor queries;
    Tensor keys;
    Tensor values;
    Tensor output;
  };

  MultiHeadAttention plan;  // Of the operands, it has only the shapes.
  Operands forward;
  Operands grads;
  // Optional, for groups of one query: [query rows, keys + values]. A query's row is first copied
  // to its group's last key and value.
  Tensor appended;

  Work work() const { return {plan.work().operations, plan.work().bytes / 2}; }
  Work backward_work() const { return {2.5 * work().operations, 2 * work().bytes}; }
};

struct MixedRotation {
  Rotation rotation;  // Without its values.
  Tensor values;

  Work work() const { return {0, 2 * typed_bytes_of(values)}; }
};

// SoftmaxLoss with uniform smoothing. Columns of `logits` past the vocabulary get zeros.
struct MixedLoss {
  SoftmaxLoss loss;  // Of the logits, it has only the shape.
  Tensor logits;

  Work work() const { return {0, 2 * typed_bytes_of(logits)}; }
};

// An RnnCell that also writes copy.to = dropout(hidden), and in backward takes that gradient too.
struct CellWithCopy {
  RnnCell cell;
  Dropout copy;
  Floats copy_grad;

  Work work() const { return {0, cell.work().bytes + bytes_of(copy.to)}; }
};

}  // namespace onmt
