// Views of matrices in a back end's memory, which the host may not be able to read. They own
// nothing. A batch of sequences is a matrix too, with one row per token (see layout.h).
//
// A Tensor carries its element type, and is what ops pass around. A Matrix<T> is the typed view
// that a kernel takes.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "onmt/base/index.h"

// ONMT_SHARED marks a function for both host and device code. ONMT_IN_KERNELS marks one that only
// kernels call: device code under nvcc, and otherwise the CPU's kernels.
#ifdef __CUDACC__
#define ONMT_SHARED __host__ __device__
#define ONMT_IN_KERNELS __device__
#else
#define ONMT_SHARED
#define ONMT_IN_KERNELS
#endif

namespace onmt {

template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = cols;

  // False for an optional argument that was left out.
  ONMT_SHARED explicit operator bool() const { return data != nullptr; }

  ONMT_SHARED Index size() const { return rows * cols; }
  ONMT_SHARED T* row(Index r) const { return data + r * stride; }
  ONMT_SHARED T& operator()(Index r, Index c) const { return row(r)[c]; }
  ONMT_SHARED T& operator[](Index r) const { return *row(r); }

  // A slice of an absent matrix is absent.
  ONMT_SHARED Matrix slice(Index first, Index count) const {
    return data ? Matrix{row(first), count, cols, stride} : Matrix{};
  }
  // The matrix must be contiguous.
  ONMT_SHARED Matrix as_column() const { return {data, size(), 1}; }
  ONMT_SHARED Matrix columns(Index first, Index count) const {
    return data ? Matrix{data + first, rows, count, stride} : Matrix{};
  }
};

using Floats = Matrix<float>;
using Ids = Matrix<std::int32_t>;  // Usually one column.

enum class DType { float32, bfloat16, int8 };

constexpr Index size_of(DType type) {
  return type == DType::float32 ? 4 : type == DType::bfloat16 ? 2 : 1;
}

struct Tensor {
  void* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;
  DType type = DType::float32;

  Tensor() = default;
  Tensor(void* memory, Index row_count, Index col_count, DType element)
      : data(memory), rows(row_count), cols(col_count), stride(col_count), type(element) {}
  Tensor(Floats m) : data(m.data), rows(m.rows), cols(m.cols), stride(m.stride) {}

  // Throws if a kernel for fp32 is given another type.
  Floats floats() const {
    if (type != DType::float32) throw std::logic_error("Internal error: a tensor is not fp32.");
    return {static_cast<float*>(data), rows, cols, stride};
  }
  operator Floats() const { return floats(); }
  // The same memory as 32-bit words, of any type.
  Floats words() const {
    return {static_cast<float*>(data), rows, cols * size_of(type) / 4, stride * size_of(type) / 4};
  }

  explicit operator bool() const { return data != nullptr; }
  Index size() const { return rows * cols; }
  // A part of an absent tensor is absent.
  Tensor slice(Index first, Index count) const { return part(first * stride, count, cols); }
  Tensor columns(Index first, Index count) const { return part(first, rows, count); }

 private:
  Tensor part(Index offset, Index row_count, Index col_count) const {
    if (data == nullptr) return {};
    Tensor result(static_cast<char*>(data) + offset * size_of(type), row_count, col_count, type);
    result.stride = stride;
    return result;
  }
};

// Stands for padding wherever a row number or a token id is expected.
inline constexpr std::int32_t kNoRow = -1;

// A row table has a line for each sequence: the batch rows of its tokens, padded with kNoRow.
ONMT_SHARED inline Index sequence_length(Ids table, Index sequence) {
  Index count = 0;
  for (Index end = table.cols; count < end;) {
    const Index middle = (count + end) / 2;
    if (table(sequence, middle) == kNoRow)
      end = middle;
    else
      count = middle + 1;
  }
  return count;
}

}  // namespace onmt
