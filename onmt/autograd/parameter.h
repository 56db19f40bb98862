#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <optional>
#include "onmt/tensor/buffer.h"
#include "onmt/tensor/int8.h"

namespace onmt {

class ParameterStore;

// A named matrix of weights. Its memory belongs to a ParameterStore.
class Parameter {
 public:
  enum class Kind {
    weight,
    bias,
    gain,      // Starts at 1.
    table,     // An embedding table, with a gradient only for the rows that an update selects.
    adapter,   // A small matrix of LoRA. It stays in fp32.
    new_rows,  // A trained copy of a frozen matrix's last rows; see
               // ParameterStore::train_last_rows.
  };

  Parameter(std::string name, Index rows, Index cols, Kind kind, Index frozen_cols)
      : name_(std::move(name)),
        kind_(kind),
        frozen_cols_(std::min(frozen_cols, cols)),
        value_(nullptr, rows, cols, DType::float32) {}

  const std::string& name() const { return name_; }
  Kind kind() const { return kind_; }
  // The initial values are drawn from [-range, range] instead of Glorot's range.
  void suggest_range(float range) const { suggested_range_ = range; }
  // The first columns do not learn. Only a table can be frozen in part. A parameter that is frozen
  // whole has no gradient and no moments.
  Index frozen_cols() const { return frozen_cols_; }
  bool is_frozen() const { return frozen_cols_ == cols(); }
  // Null unless the last rows learn although the parameter is frozen.
  const Parameter* new_rows() const { return new_rows_; }
  Index first_new_row() const { return rows() - (new_rows_ != nullptr ? new_rows_->rows() : 0); }
  Index rows() const { return value_.rows; }
  Index cols() const { return value_.cols; }

  Floats value() const { return value_; }
  // In a quantised model, matrices have int8() instead of value().
  Int8Weight int8() const { return {static_cast<std::int8_t*>(value_.data), rows(), cols()}; }
  bool is_int8() const { return value_.type == DType::int8; }
  // This parameter's part of a buffer that is laid out like the store's values. The part is absent
  // if the parameter is frozen and the buffer covers only the trained parameters.
  Floats part_of(const Buffer& flat) const {
    if (offset_ * Index(sizeof(float)) >= flat.bytes()) return {};
    return {flat.data<float>() + offset_, rows(), cols()};
  }

  // The weight in the layout that gemm takes. It is packed on first use and after each update.
  PackedWeight packed(Backend& backend) const { return pack_once(backend, kForward); }
  PackedWeight packed_for_backward(Backend& backend) const { return pack_once(backend, kBackward); }
  // The layout of backward, for a product of the forward pass.
  PackedWeight packed_untransposed(Backend& backend) const {
    return pack_once(backend, kUntransposed);
  }

  // On a GPU: its part of the store's bf16 copy, which is made on first use and after each update.
  Tensor bf16() const;

  // For a table, one row for each of the selected ids.
  Floats grad() const { return grad_; }
  Ids selected_ids() const { return selected_on_device_; }
  // Selects all rows of a table that will be looked up before the next update. `ids` ascend.
  void select_rows(Backend& backend, std::span<const std::int32_t> ids) const;
  // The row of grad() for a selected id. If the parameter is frozen, the row of its new rows'
  // gradient, or kNoRow.
  std::int32_t gradient_row(std::int32_t id) const;
  // The rows that a table's gradient can hold. select_rows() reallocates the gradient for more.
  Index room_for_rows() const { return selection_memory_.bytes() / Index(sizeof(std::int32_t)); }

 private:
  friend class ParameterStore;

  enum Packing { kForward, kBackward, kUntransposed, kPackings };
  struct PackedCopy {
    bool is_used = false;
    bool is_current = false;
    Buffer memory;
  };

  PackedWeight pack_once(Backend& backend, Packing packing) const;
  void repack(Backend& backend) const;
  void make_room(Backend& backend, Index rows) const;

  const ParameterStore* store_ = nullptr;
  std::string name_;
  Kind kind_;
  Index frozen_cols_;
  Index offset_ = 0;
  Index gradient_offset_ = 0;  // For a frozen parameter, where the next gradient starts.
  Tensor value_;
  const Parameter* new_rows_ = nullptr;
  float new_row_scale_ = 1;

  // Layers hold const parameters. These members change while the weights stay the same.
  mutable std::optional<float> suggested_range_;
  mutable std::array<PackedCopy, kPackings> packed_;
  mutable bool has_stale_bf16_ = false;  // Only validation reads a table's, so it waits until then.
  mutable Floats grad_;
  mutable std::vector<std::int32_t> selected_;
  mutable Ids selected_on_device_;
  mutable Buffer selection_memory_;
  mutable Buffer gradient_memory_;  // Only for a table. Other gradients are in the store's buffer.
};

}  // namespace onmt
