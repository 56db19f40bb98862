#include "onmt/layers/decoder_state.h"

#include <algorithm>
#include <numeric>

#include "onmt/ops/rows.h"

namespace onmt {
namespace {

// The source rows of `sentences`, one sentence after another. Their lengths are added to `lengths`.
RowList memory_rows_of(const SourceRows& source, std::span<const std::int32_t> sentences,
                       RowList& lengths) {
  RowList rows;
  for (const Index s : sentences) {
    const RowList& own = source.on_host[s];
    rows.insert(rows.end(), own.begin(), own.end());
    lengths.push_back(std::int32_t(own.size()));
  }
  return rows;
}

// Makes a new matrix from chosen rows of `upper`, followed by chosen rows of `lower`.
struct Stacking {
  Context& storage;
  Ids upper_rows;
  Ids lower_rows;

  Var operator()(Var upper, Var lower) const {
    if (!lower) return {};
    const Var both = storage.make(upper_rows.rows + lower_rows.rows, lower.cols());
    storage.backend().move_rows(
        {.from = upper.value, .from_rows = upper_rows, .to = both.value.slice(0, upper_rows.rows)});
    storage.backend().move_rows({.from = lower.value,
                                 .from_rows = lower_rows,
                                 .to = both.value.slice(upper_rows.rows, lower_rows.rows)});
    return both;
  }
};

// For sentences whose rows are consecutive. Makes the spans or the table, whichever `like` has.
SourceRows consecutive_rows(Context& ctx, const RowList& lengths, const SourceRows& like) {
  SourceRows source{.longest = std::ranges::max(lengths)};
  RowList spans;
  RowList table(lengths.size() * source.longest, kNoRow);
  std::int32_t first = 0;
  for (Index s = 0; s < std::ssize(lengths); ++s) {
    spans.insert(spans.end(), {first, lengths[s]});
    RowList& own = source.on_host.emplace_back(lengths[s]);
    std::iota(own.begin(), own.end(), first);
    std::ranges::copy(own, table.begin() + s * source.longest);
    first += lengths[s];
  }
  if (like.spans) source.spans = ctx.upload(spans, 2);
  if (like.table) source.table = ctx.upload(table, source.longest);
  return source;
}

}  // namespace

void DecoderState::admit(Context& storage, std::span<const std::int32_t> kept, DecoderState fresh,
                         Index count) {
  RowList added(count);
  std::iota(added.begin(), added.end(), 0);
  fresh.source.on_host.resize(count);  // A decoder without attention lists no rows.

  RowList lengths;
  const Stacking by_token{storage, storage.upload(memory_rows_of(source, kept, lengths)),
                          storage.upload(memory_rows_of(fresh.source, added, lengths))};
  for (std::size_t i = 0; i < source_values_.size(); ++i)
    source_values_[i] = by_token(source_values_[i], fresh.source_values_[i]);
  source = consecutive_rows(storage, lengths, fresh.source);

  const Stacking by_sentence{storage, storage.upload(kept), storage.upload(added)};
  initial_rows_.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    initial_rows_[i] = by_sentence(initial_rows_[i], fresh.rows[i]);
}

void DecoderState::reorder(Context& ctx, std::span<const std::int32_t> parents,
                           std::span<const std::int32_t> sentences) {
  cache.reorder(parents);
  RowList taken(parents.size());
  for (std::size_t row = 0; row < parents.size(); ++row)
    taken[row] = parents[row] == kNoRow ? 0 : positions[parents[row]];
  positions = std::move(taken);
  if (rows.empty()) return;

  RowList starts(parents.size(), kNoRow);
  for (std::size_t row = 0; row < sentences.size(); ++row)
    if (parents[row] == kNoRow) starts[row] = sentences[row];
  const bool has_starts = std::ranges::count(parents, kNoRow) > 0 && !initial_rows_.empty();
  const Ids parent_rows = ctx.upload(parents);
  const Ids start_rows = has_starts ? ctx.upload(starts) : Ids{};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Var& slot = rows[i];
    if (slot) slot = gather(ctx, slot, parent_rows);
    if (!has_starts || !initial_rows_[i]) continue;
    if (slot)
      ctx.backend().move_rows({.from = initial_rows_[i].value,
                               .from_rows = start_rows,
                               .to = slot.value,
                               .accumulate = true});
    else
      slot = gather(ctx, initial_rows_[i], start_rows);
  }
}

}  // namespace onmt
