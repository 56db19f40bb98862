#include "onmt/layers/decoder.h"

#include <algorithm>
#include <numeric>

#include "onmt/ops/rows.h"

namespace onmt {
namespace {

// The memory's rows of those sentences, one after the other. Appends their lengths.
RowList memory_rows_of(const DecoderState& state, std::span<const std::int32_t> sentences,
                       RowList& lengths) {
  RowList rows;
  for (const Index s : sentences) {
    const RowList& own = state.host_rows[s];
    rows.insert(rows.end(), own.begin(), own.end());
    lengths.push_back(std::int32_t(own.size()));
  }
  return rows;
}

// Some rows of one matrix, and below them some of another.
struct Stacking {
  Context& home;
  Ids upper_rows;
  Ids lower_rows;

  Var operator()(Var upper, Var lower) const {
    if (!lower) return {};
    const Var both = home.make(upper_rows.rows + lower_rows.rows, lower.cols());
    home.backend().move_rows(
        {.from = upper.value, .from_rows = upper_rows, .to = both.value.slice(0, upper_rows.rows)});
    home.backend().move_rows({.from = lower.value,
                              .from_rows = lower_rows,
                              .to = both.value.slice(upper_rows.rows, lower_rows.rows)});
    return both;
  }
};

}  // namespace

void DecoderState::admit(Context& home, std::span<const std::int32_t> kept, DecoderState fresh,
                         Index count) {
  RowList added(count);
  std::iota(added.begin(), added.end(), 0);
  fresh.host_rows.resize(count);  // Without attention, it has none.
  RowList lengths;
  const Stacking tokens{home, home.upload(memory_rows_of(*this, kept, lengths)),
                        home.upload(memory_rows_of(fresh, added, lengths))};
  const Stacking sentences{home, home.upload(kept), home.upload(added)};

  const bool keys_are_values = fresh.memory.keys.value.data == fresh.memory.values.value.data;
  memory.values = tokens(memory.values, fresh.memory.values);
  memory.keys = keys_are_values ? memory.values : tokens(memory.keys, fresh.memory.keys);
  layer_memories.resize(fresh.layer_memories.size());
  for (std::size_t i = 0; i < layer_memories.size(); ++i)
    layer_memories[i] = tokens(layer_memories[i], fresh.layer_memories[i]);
  first_layers.resize(fresh.layers.size());
  for (std::size_t i = 0; i < first_layers.size(); ++i)
    first_layers[i] = {sentences(first_layers[i].hidden, fresh.layers[i].hidden),
                       sentences(first_layers[i].cell, fresh.layers[i].cell)};
  if (!cache.has_layers()) cache = std::move(fresh.cache);

  memory.longest = std::ranges::max(lengths);
  host_rows.clear();
  RowList spans;
  RowList table(lengths.size() * memory.longest, kNoRow);
  for (std::int32_t s = 0, first = 0; s < std::ssize(lengths); first += lengths[s++]) {
    spans.insert(spans.end(), {first, lengths[s]});
    RowList& own = host_rows.emplace_back(lengths[s]);
    std::iota(own.begin(), own.end(), first);
    std::ranges::copy(own, table.begin() + s * memory.longest);
  }
  if (fresh.memory.spans) memory.spans = home.upload(spans, 2);
  if (fresh.memory_table) memory_table = home.upload(table, memory.longest);
}

void DecoderState::reorder(Context& ctx, std::span<const std::int32_t> parents,
                           std::span<const std::int32_t> sentences) {
  cache.reorder(parents);
  RowList taken(parents.size());
  for (std::size_t row = 0; row < parents.size(); ++row)
    taken[row] = parents[row] == kNoRow ? 0 : positions[parents[row]];
  positions = std::move(taken);

  layers.resize(std::max(layers.size(), first_layers.size()));
  if (layers.empty()) return;
  RowList starts(parents.size(), kNoRow);
  for (std::size_t row = 0; row < sentences.size(); ++row)
    if (parents[row] == kNoRow) starts[row] = sentences[row];
  const bool has_starts = std::ranges::count(parents, kNoRow) > 0 && !first_layers.empty();
  const Ids parent_rows = ctx.upload(parents);
  const Ids start_rows = has_starts ? ctx.upload(starts) : Ids{};

  const auto follow = [&](Var& rows, Var first) {
    if (rows) rows = gather(ctx, rows, parent_rows);
    if (!first) return;
    if (!rows) return void(rows = gather(ctx, first, start_rows));
    ctx.backend().move_rows(
        {.from = first.value, .from_rows = start_rows, .to = rows.value, .accumulate = true});
  };
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const RnnState first = has_starts ? first_layers[i] : RnnState{};
    follow(layers[i].hidden, first.hidden);
    follow(layers[i].cell, first.cell);
  }
  follow(feed, {});
}

}  // namespace onmt
