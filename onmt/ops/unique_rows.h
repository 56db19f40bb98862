// In beam search many rows are equal, because they read the same word or extend the same
// hypothesis. A matrix product then needs only one row of each group.
#pragma once

#include <span>

#include "onmt/ops/rows.h"

namespace onmt {

// Only for inference. If both lists are absent, no rows are known to be equal.
struct UniqueRows {
  Ids first_rows;    // Each group's first row.
  Ids group_of_row;  // Each row's group.

  // Rows with the same key form a group. A row whose key is kNoRow is a group by itself.
  static UniqueRows by_key(Context& ctx, std::span<const std::int32_t> keys);

  Var deduplicate(Context& ctx, Var rows) const {
    return first_rows ? gather(ctx, rows, first_rows) : rows;
  }
  Var expand(Context& ctx, Var groups) const {
    return group_of_row ? gather(ctx, groups, group_of_row) : groups;
  }
};

// sum += x * transpose(weight), with one product for each group of equal rows of x.
void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight,
                const UniqueRows& unique_rows);

}  // namespace onmt
