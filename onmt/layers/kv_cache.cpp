#include "onmt/layers/kv_cache.h"

#include <algorithm>

namespace onmt {

// The new table has a column to spare, for the step that follows.
void KvCache::reorder(std::span<const std::int32_t> parents) {
  if (layers_.count() == 0) return;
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

std::optional<KvCache::Growth> KvCache::find_free_rows(Context& ctx, Index rows) {
  std::vector<bool> is_listed(layers_.capacity());
  for (const std::int32_t row : table_)
    if (row != kNoRow) is_listed[row] = true;
  std::vector<std::int32_t> listed;
  for (std::int32_t row = 0; row < layers_.capacity(); ++row)
    if (is_listed[row]) listed.push_back(row);

  // With some room to spare, this search for free rows stays rare.
  std::optional<Growth> growth;
  if (const Index needed = std::ssize(listed) + rows; needed + needed / 8 > layers_.capacity()) {
    growth = {std::max<Index>(needed + needed / 3, 64), ctx.upload(listed)};
    is_listed.resize(growth->capacity);
  }
  free_rows_.clear();
  for (auto row = std::int32_t(is_listed.size()); row-- > 0;)
    if (!is_listed[row]) free_rows_.push_back(row);
  return growth;
}

Ids KvCache::extend(Context& ctx, Index rows) {
  if (std::ssize(lengths_) != rows || std::ranges::count(lengths_, longest_) > 0) {
    std::vector<std::int32_t> in_place(rows, kNoRow);
    for (std::int32_t row = 0; row < std::min(rows, std::ssize(lengths_)); ++row)
      in_place[row] = row;
    reorder(in_place);
  }
  const std::optional<Growth> growth =
      std::ssize(free_rows_) < rows ? find_free_rows(ctx, rows) : std::nullopt;

  const std::vector<std::int32_t> taken(free_rows_.rbegin(), free_rows_.rbegin() + rows);
  free_rows_.resize(free_rows_.size() - rows);
  for (Index row = 0; row < rows; ++row) table_[row * longest_ + lengths_[row]++] = taken[row];
  step_rows_ = ctx.upload(taken);
  const Ids table = ctx.upload(table_, longest_);
  if (growth) {  // After the uploads, which then travel as one.
    // The new rows count as free only once they exist, since a server goes on if memory runs out.
    std::vector<std::int32_t> free = std::exchange(free_rows_, {});
    layers_.reallocate(ctx.backend(), growth->capacity, growth->kept, growth->kept);
    free_rows_ = std::move(free);
  }
  return table;
}

Var KvCache::append(Context& ctx, Index layer, Var keys_and_values) {
  layers_.write(ctx.backend(), layer, keys_and_values.value, {}, step_rows_);
  return {layers_[layer]};
}

}  // namespace onmt
