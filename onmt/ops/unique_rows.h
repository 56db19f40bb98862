// In a beam search many rows are equal: those that read the same word, or go on from the same
// hypothesis. A product need take only one of each.
#pragma once

#include <span>

#include "onmt/autograd/context.h"

namespace onmt {

// Not for training. If empty, nothing is known to be equal.
struct UniqueRows {
  Ids firsts;   // A row of each group.
  Ids of_rows;  // Each row's group.

  // Rows with the same key make a group, but those with kNoRow each their own.
  static UniqueRows by_key(Context& ctx, std::span<const std::int32_t> keys);

  Var one_of_each(Context& ctx, Var rows) const;
  Var for_all_rows(Context& ctx, Var groups) const;
};

// As in linear.h.
void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight,
                const UniqueRows& unique_rows);

}  // namespace onmt
