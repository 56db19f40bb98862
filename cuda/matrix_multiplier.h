#pragma once

#include "cuda/queue.h"
#include "onmt/tensor/backend.h"

namespace onmt::cuda {

// A row-major matrix. `rows`, `cols` and `stride` describe its memory, before any transposition.
struct Operand {
  void* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;
  cudaDataType type = CUDA_R_32F;
  bool is_transposed = false;

  static Operand of(const Tensor& t, bool is_transposed = false) {
    return {
        t.data,       t.rows, t.cols, t.stride, t.type == DType::float32 ? CUDA_R_32F : CUDA_R_16BF,
        is_transposed};
  }

  Index element_bytes() const { return type == CUDA_R_32F ? 4 : 2; }
  Index height() const { return is_transposed ? cols : rows; }
  Index width() const { return is_transposed ? rows : cols; }
  Operand transposed() const { return {data, rows, cols, stride, type, !is_transposed}; }
  // Some of the columns that the operand has after any transposition. An absent one stays absent.
  Operand columns(Index first, Index count) const {
    if (data == nullptr) return {};
    return {static_cast<char*>(data) + first * (is_transposed ? stride : 1) * element_bytes(),
            is_transposed ? count : rows,
            is_transposed ? cols : count,
            stride,
            type,
            is_transposed};
  }
  Operand slice(Index first, Index count) const {
    return transposed().columns(first, count).transposed();
  }
};

// out (+)= a * b + bias, and then ReLU.
struct Multiplication {
  Operand a;
  Operand b;
  Operand out;
  bool accumulate = false;
  Operand bias;  // Optional: one row, of out's type.
  bool applies_relu = false;
};

// cuBLAS, for row-major matrices. Sums are fp32 at every precision.
class MatrixMultiplier {
 public:
  MatrixMultiplier(const Queue& queue, Precision precision);

  // Leaves out the bias and the ReLU.
  void multiply(const Multiplication& m) const;
  // Includes them, through cuBLASLt. False, and nothing is done, if that has no kernel for the job.
  bool multiply_with_epilogue(const Multiplication& m) const;

 private:
  cublasComputeType_t compute_type(const Multiplication& m) const;

  const Queue& queue_;
  Precision precision_;
  DeviceMemory workspace_;
  OwnedCublas cublas_;
};

}  // namespace onmt::cuda
