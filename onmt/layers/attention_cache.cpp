#include "onmt/layers/attention_cache.h"

#include <algorithm>

namespace onmt {

void AttentionCache::reorder(std::span<const std::int32_t> parents) {
  std::vector<std::int32_t> table;
  for (const Index parent : parents)
    std::copy_n(table_.begin() + parent * steps_, steps_, std::back_inserter(table));
  table_ = std::move(table);
}

Ids AttentionCache::extend(Context& ctx, Index rows) {
  if (used_ + rows > layers_[0].rows) {
    capacity_ = std::max(used_ > 0 ? 2 * capacity_ : capacity_, used_ + rows);
    for (Tensor& layer : layers_) {
      const Tensor old = std::exchange(layer, home_->scratch(capacity_, width_));
      ctx.backend().move_rows({.from = old, .to = layer.slice(0, used_)});
    }
  }
  std::vector<std::int32_t> table;
  for (Index row = 0; row < rows; ++row) {
    std::copy_n(table_.begin() + row * steps_, steps_, std::back_inserter(table));
    table.push_back(std::int32_t(used_++));
  }
  table_ = std::move(table);
  return ctx.upload(table_, ++steps_);
}

Var AttentionCache::append(Context& ctx, Index layer, Var keys_and_values) {
  const Index rows = keys_and_values.rows();
  ctx.backend().move_rows(
      {.from = keys_and_values.value, .to = layers_[layer].slice(used_ - rows, rows)});
  return {layers_[layer].slice(0, used_)};
}

}  // namespace onmt
