// The arithmetic of cublasGemmEx: c = alpha * a b + beta * c, summed in fp32.
#pragma once

#include <cstddef>

#include "onmt/base/index.h"

namespace onmt::emulator {

enum class Element { fp32, tf32, bf16, fp16 };  // tf32 is fp32 that is rounded when read.

struct Gemm {
  // Column-major, and `rows` by `columns` after any transposition.
  struct Operand {
    const void* data;
    Index rows;
    Index columns;
    Index leading;
    bool transposed;

    Index stored_rows() const { return transposed ? columns : rows; }
    Index stored_columns() const { return transposed ? rows : columns; }
  };

  Operand a;
  Operand b;
  Element element;
  float alpha;
  float beta;
  float* c;
  Index c_leading;
};

void multiply(const Gemm& gemm);

}  // namespace onmt::emulator
