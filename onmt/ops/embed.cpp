#include "onmt/ops/embed.h"

#include <algorithm>
#include <numeric>

namespace onmt {

namespace {

Lookup grouped_by_id(Context& ctx, const Parameter* table, std::span<const std::int32_t> ids) {
  if (!ctx.is_training()) return {.table = table, .ids = ctx.upload(ids)};

  std::vector<std::int32_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t row) { return ids[row]; });

  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> gradient_rows;
  for (std::int32_t i = 0; i < std::ssize(order); ++i) {
    const std::int32_t id = ids[order[i]];
    if (id == kNoRow || (i > 0 && id == ids[order[i - 1]])) continue;
    starts.push_back(i);
    gradient_rows.push_back(table != nullptr ? table->gradient_row(id) : id);
  }
  starts.resize(ids.size() + 1, std::int32_t(ids.size()));
  gradient_rows.resize(ids.size(), kNoRow);
  return {table, ctx.upload(ids), ctx.upload(order), ctx.upload(starts), ctx.upload(gradient_rows)};
}

}  // namespace

Lookup prepare_lookup(Context& ctx, const Parameter& table, std::span<const std::int32_t> ids) {
  for (const std::int32_t id : ids)
    require(id >= kNoRow && id < table.rows(), "id {} is outside {}, which has {} rows", id,
            table.name(), table.rows());
  return grouped_by_id(ctx, &table, ids);
}

Lookup prepare_rows(Context& ctx, std::span<const std::int32_t> rows) {
  return grouped_by_id(ctx, nullptr, rows);
}

Var take_rows(Context& ctx, Var x, const Lookup& rows) {
  const Var out = ctx.make(rows.ids.rows, x.cols());
  ctx.backend().move_rows({.from = x.value, .from_rows = rows.ids, .to = out.value});
  ctx.on_backward([=](Backend& backend) {
    backend.sum_groups({out.grad, rows.order, rows.starts, rows.gradient_rows, x.grad});
  });
  return out;
}

Var embed(Context& ctx, const Lookup& lookup) {
  const Var out = ctx.make(lookup.ids.rows, lookup.table->cols());
  if (lookup.table->is_int8())
    gather_rows(lookup.table->int8(), lookup.ids, out.value);
  else
    ctx.backend().move_rows(
        {.from = lookup.table->value(), .from_rows = lookup.ids, .to = out.value});
  ctx.observe(lookup.table->name(), out.value);
  const Parameter* trained = lookup.table->is_frozen() ? lookup.table->new_rows() : lookup.table;
  if (trained == nullptr) return out;
  ctx.on_backward([lookup, out, trained](Backend& backend) {
    const Index frozen = trained->frozen_cols();
    backend.sum_groups({.from = out.grad.columns(frozen, out.cols() - frozen),
                        .order = lookup.order,
                        .starts = lookup.starts,
                        .to_rows = lookup.gradient_rows,
                        .to = trained->grad().columns(frozen, out.cols() - frozen)});
  });
  return out;
}

}  // namespace onmt
