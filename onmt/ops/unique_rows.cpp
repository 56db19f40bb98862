#include "onmt/ops/unique_rows.h"

#include <unordered_map>
#include <vector>

#include "onmt/ops/linear.h"

namespace onmt {

UniqueRows UniqueRows::by_key(Context& ctx, std::span<const std::int32_t> keys) {
  std::vector<std::int32_t> first_rows, group_of_row;
  std::unordered_map<std::int32_t, std::int32_t> groups(keys.size());
  for (std::int32_t row = 0; row < std::ssize(keys); ++row) {
    const auto next = std::int32_t(first_rows.size());
    group_of_row.push_back(keys[row] == kNoRow ? next
                                               : groups.try_emplace(keys[row], next).first->second);
    if (group_of_row.back() == next) first_rows.push_back(row);
  }
  return {ctx.upload(first_rows), ctx.upload(group_of_row)};
}

// Groups of one row take this path too, or a row's rounding would depend on the other rows.
void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight,
                const UniqueRows& unique_rows) {
  if (!x || !unique_rows.first_rows) return add_linear(ctx, sum, x, weight);
  ctx.backend().move_rows({.from = linear(ctx, unique_rows.deduplicate(ctx, x), weight).value,
                           .from_rows = unique_rows.group_of_row,
                           .to = sum.value,
                           .accumulate = true});
}

}  // namespace onmt
