// Tensors are matrices in a back end's memory, which the host may not be able to read. They own
// nothing. A batch of sequences is a matrix too: one row per token (see layout.h).
#pragma once

#include <cstdint>

#include "onmt/base/index.h"

// Mark what CUDA kernels may call: as well as the host, or in place of the CPU's kernels.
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
  // Of a matrix without gaps.
  ONMT_SHARED Matrix as_column() const { return {data, size(), 1}; }
  ONMT_SHARED Matrix columns(Index first, Index count) const {
    return data ? Matrix{data + first, rows, count, stride} : Matrix{};
  }
};

using Tensor = Matrix<float>;
using Ids = Matrix<std::int32_t>;  // Usually one column.

// Stands for padding wherever a row number or a token id is expected.
inline constexpr std::int32_t kNoRow = -1;

// In a table, each row lists one sequence's rows of a batch, and then kNoRow.
ONMT_SHARED inline Index listed_in(Ids table, Index sequence) {
  Index count = 0;
  for (Index most = table.cols; count < most;) {
    const Index middle = (count + most) / 2;
    if (table(sequence, middle) == kNoRow)
      most = middle;
    else
      count = middle + 1;
  }
  return count;
}

}  // namespace onmt
