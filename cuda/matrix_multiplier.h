#pragma once

#include "cuda/queue.h"
#include "onmt/tensor/backend.h"

namespace onmt::cuda {

// A row-major matrix of fp32, or of the 16-bit type of the multiplier's precision.
struct Operand {
  void* data;
  Index rows;
  Index cols;
  Index stride;
  bool is_transposed = false;

  Operand transposed() const { return {data, rows, cols, stride, !is_transposed}; }
};

// cuBLAS, for row-major matrices. Sums and results are fp32 at every precision.
class MatrixMultiplier {
 public:
  MatrixMultiplier(const Queue& queue, Precision precision);

  // Whether operands must be converted from fp32.
  bool is_narrow() const { return precision_ == Precision::bf16 || precision_ == Precision::fp16; }

  // Rows start at multiples of 16 bytes, which tensor cores need for their full speed.
  Operand operand_at(void* memory, Index rows, Index cols) const {
    return {memory, rows, cols, round_up(cols, 16 / element_bytes())};
  }
  Index operand_bytes(Index rows, Index cols) const {
    return round_up(rows * operand_at(nullptr, rows, cols).stride * element_bytes(),
                    Backend::kAlignment);
  }

  // out (+)= a * b
  void multiply(const Operand& a, const Operand& b, Floats out, bool accumulate) const;

 private:
  Index element_bytes() const { return is_narrow() ? 2 : 4; }

  const Queue& queue_;
  Precision precision_;
  DeviceMemory workspace_;
  OwnedCublas cublas_;
};

}  // namespace onmt::cuda
