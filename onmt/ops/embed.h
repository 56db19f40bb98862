#pragma once

#include <span>

#include "onmt/autograd/context.h"

namespace onmt {

// Token ids on the device, with what their gradient needs: the rows grouped by id.
struct Lookup {
  const Parameter* table;  // Null for the rows of an activation.
  Ids ids;
  Ids order;
  Ids starts;
  Ids gradient_rows;
};

// Checks and uploads the ids; kNoRow is padding. The shapes depend only on the number of ids.
Lookup prepare_lookup(Context& ctx, const Parameter& table, std::span<const std::int32_t> ids);

Var embed(Context& ctx, const Lookup& lookup);

// The same two for the rows of an activation. Unlike gather(), these may take a row more than once.
Lookup prepare_rows(Context& ctx, std::span<const std::int32_t> rows);
Var take_rows(Context& ctx, Var x, const Lookup& rows);

}  // namespace onmt
