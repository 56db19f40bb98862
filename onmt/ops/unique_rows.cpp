#include "onmt/ops/unique_rows.h"

#include <unordered_map>
#include <vector>

#include "onmt/ops/linear.h"
#include "onmt/ops/rows.h"

namespace onmt {

UniqueRows UniqueRows::by_key(Context& ctx, std::span<const std::int32_t> keys) {
  std::vector<std::int32_t> firsts, of_rows;
  std::unordered_map<std::int32_t, std::int32_t> groups(keys.size());
  for (std::int32_t row = 0; row < std::ssize(keys); ++row) {
    const auto next = std::int32_t(firsts.size());
    of_rows.push_back(keys[row] == kNoRow ? next
                                          : groups.try_emplace(keys[row], next).first->second);
    if (of_rows.back() == next) firsts.push_back(row);
  }
  return {ctx.upload(firsts), ctx.upload(of_rows)};
}

Var UniqueRows::one_of_each(Context& ctx, Var rows) const {
  return firsts ? gather(ctx, rows, firsts) : rows;
}

Var UniqueRows::for_all_rows(Context& ctx, Var groups) const {
  return of_rows ? gather(ctx, groups, of_rows) : groups;
}

// Groups of one take the same path, or a row's rounding would depend on its neighbours.
void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight,
                const UniqueRows& unique_rows) {
  if (!x || !unique_rows.firsts) return add_linear(ctx, sum, x, weight);
  ctx.backend().move_rows({.from = linear(ctx, unique_rows.one_of_each(ctx, x), weight).value,
                           .from_rows = unique_rows.of_rows,
                           .to = sum.value,
                           .accumulate = true});
}

}  // namespace onmt
