#pragma once

#include <vector>

#include "onmt/autograd/context.h"

namespace onmt {

// Matrices with equally many rows, which outlast the steps of search. They may hold bf16.
class RowStore {
 public:
  RowStore() = default;
  RowStore(const std::vector<Index>& widths, DType type)
      : widths_(widths), type_(type), buffers_(widths.size()) {}

  Index count() const { return std::ssize(widths_); }
  Index capacity() const { return capacity_; }
  // Absent if its width is 0.
  Tensor operator[](Index i) const { return {buffers_[i].data(), capacity_, widths_[i], type_}; }

  // Moves to matrices of `capacity` rows, one matrix at a time. Only the listed rows are kept.
  void reallocate(Backend& backend, Index capacity, Ids from_rows, Ids to_rows) {
    for (Index i = 0; i < count(); ++i) {
      if (widths_[i] == 0) continue;
      Buffer larger(backend, capacity * widths_[i] * size_of(type_));
      backend.move_rows({.from = (*this)[i].words(),
                         .from_rows = from_rows,
                         .to = Tensor(larger.data(), capacity, widths_[i], type_).words(),
                         .to_rows = to_rows});
      buffers_[i] = std::move(larger);
    }
    capacity_ = capacity;  // Last, since memory may run out and a server goes on.
  }

  void write(Backend& backend, Index i, Tensor from, Ids from_rows, Ids to_rows) const {
    backend.move_rows({.from = from.words(),
                       .from_rows = from_rows,
                       .to = (*this)[i].words(),
                       .to_rows = to_rows,
                       .rounds_to_bf16 = type_ != from.type});
  }

 private:
  std::vector<Index> widths_;
  DType type_ = DType::float32;
  Index capacity_ = 0;
  std::vector<Buffer> buffers_;
};

}  // namespace onmt
