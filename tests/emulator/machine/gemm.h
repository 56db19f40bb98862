// The arithmetic of cuBLAS: c = alpha * a b + beta * c + bias, summed in fp32, and then ReLU.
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
  void* c;
  Index c_leading;
  bool has_bf16_result = false;
  const void* bias = nullptr;  // One element for each row of c, of c's type.
  bool applies_relu = false;

  Operand result() const { return {c, a.rows, b.columns, c_leading, false}; }
  Index operand_bytes() const {
    return element == Element::bf16 || element == Element::fp16 ? 2 : 4;
  }
  Index result_bytes() const { return has_bf16_result ? 2 : 4; }
};

void multiply(const Gemm& gemm);

}  // namespace onmt::emulator
