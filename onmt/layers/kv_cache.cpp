#include "onmt/layers/kv_cache.h"

#include <algorithm>

namespace onmt {

// The new table has a column to spare, for the step that follows.
void KvCache::reorder(std::span<const std::int32_t> parents) {
  if (layers_.empty()) return;
  std::vector<Index> lengths;
  Index longest = 1;
  for (const Index parent : parents)
    longest = std::max(longest, 1 + lengths.emplace_back(parent == kNoRow ? 0 : lengths_[parent]));

  std::vector<std::int32_t> table(parents.size() * longest, kNoRow);
  for (Index row = 0; row < std::ssize(parents); ++row)
    if (lengths[row] > 0)
      std::copy_n(&table_[parents[row] * longest_], lengths[row], &table[row * longest]);
  table_ = std::move(table);
  lengths_ = std::move(lengths);
  longest_ = longest;
}

void KvCache::make_room(Context& ctx, Index rows) {
  std::vector<bool> is_listed(capacity_);
  for (const std::int32_t row : table_)
    if (row != kNoRow) is_listed[row] = true;
  std::vector<std::int32_t> listed;
  for (std::int32_t row = 0; row < capacity_; ++row)
    if (is_listed[row]) listed.push_back(row);

  // With some room to spare, this search for free rows stays rare.
  if (const Index needed = std::ssize(listed) + rows; needed + needed / 8 > capacity_) {
    const Ids kept = ctx.upload(listed);
    const Index capacity = std::max<Index>(needed + needed / 2, 64);
    for (Index layer = 0; layer < std::ssize(layers_); ++layer) {
      Buffer larger(ctx.backend(), capacity * widths_[layer] * Index(sizeof(float)));
      ctx.backend().move_rows({.from = rows_of(layer),
                               .from_rows = kept,
                               .to = {larger.data<float>(), capacity, widths_[layer]},
                               .to_rows = kept});
      layers_[layer] = std::move(larger);
    }
    capacity_ = capacity;  // Last, since memory may run out and a server goes on.
    is_listed.resize(capacity_);
  }
  free_rows_.clear();
  for (auto row = std::int32_t(capacity_); row-- > 0;)
    if (!is_listed[row]) free_rows_.push_back(row);
}

Ids KvCache::extend(Context& ctx, Index rows) {
  if (std::ssize(lengths_) != rows || std::ranges::count(lengths_, longest_) > 0) {
    std::vector<std::int32_t> in_place(rows, kNoRow);
    for (std::int32_t row = 0; row < std::min(rows, std::ssize(lengths_)); ++row)
      in_place[row] = row;
    reorder(in_place);
  }
  if (std::ssize(free_rows_) < rows) make_room(ctx, rows);

  const std::vector<std::int32_t> taken(free_rows_.rbegin(), free_rows_.rbegin() + rows);
  free_rows_.resize(free_rows_.size() - rows);
  for (Index row = 0; row < rows; ++row) table_[row * longest_ + lengths_[row]++] = taken[row];
  step_rows_ = ctx.upload(taken);
  return ctx.upload(table_, longest_);
}

Var KvCache::append(Context& ctx, Index layer, Var keys_and_values) {
  const Floats all = rows_of(layer);
  ctx.backend().move_rows({.from = keys_and_values.value, .to = all, .to_rows = step_rows_});
  return {all};
}

}  // namespace onmt
