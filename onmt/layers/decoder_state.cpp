#include "onmt/layers/decoder_state.h"

#include <algorithm>
#include <numeric>

#include <map>
#include "onmt/ops/rows.h"

namespace onmt {
namespace {

RowList joined(std::span<const RowList> lists) {
  RowList rows;
  for (const RowList& list : lists) rows.insert(rows.end(), list.begin(), list.end());
  return rows;
}

// Gives each list from `first_new` on the first consecutive rows that no earlier list has. Returns
// the number of rows that all lists then reach over.
Index place_in_gaps(std::vector<RowList>& lists, std::size_t first_new) {
  std::map<std::int32_t, std::int32_t> taken;  // The end of each range, by its start.
  for (std::size_t s = 0; s < lists.size(); ++s) {
    RowList& own = lists[s];
    if (own.empty()) continue;
    if (s >= first_new) {
      std::int32_t first = 0;
      for (auto next = taken.begin(); next != taken.end() && next->first - first < std::ssize(own);
           ++next)
        first = next->second;
      std::iota(own.begin(), own.end(), first);
    }
    taken[own.front()] = own.back() + 1;
  }
  return taken.empty() ? 0 : taken.rbegin()->second;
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
SourceRows described(Context& ctx, std::vector<RowList> lists, const SourceRows& like) {
  SourceRows source;
  for (const RowList& own : lists) source.longest = std::max(source.longest, std::ssize(own));
  RowList spans;
  RowList table(lists.size() * source.longest, kNoRow);
  for (Index s = 0; s < std::ssize(lists); ++s) {
    spans.insert(spans.end(), {lists[s].empty() ? 0 : lists[s][0], std::int32_t(lists[s].size())});
    std::ranges::copy(lists[s], table.begin() + s * source.longest);
  }
  if (like.spans) source.spans = ctx.upload(spans, 2);
  if (like.table) source.table = ctx.upload(table, source.longest);
  source.on_host = std::move(lists);
  return source;
}

}  // namespace

// The kept sentences stay where they are, unless the gaps between them are too small.
void DecoderState::admit_sources(Context& storage, std::span<const std::int32_t> kept,
                                 const DecoderState& fresh) {
  if (source_store_.count() == 0) {
    std::vector<Index> widths(fresh.source_values_.size());
    std::ranges::transform(fresh.source_values_, widths.begin(), &Var::cols);
    source_store_ = RowStore(widths, source_type_);
  }
  std::vector<RowList> lists;
  for (const Index s : kept) lists.push_back(source.on_host[s]);
  const RowList old_rows = joined(lists);
  lists.insert(lists.end(), fresh.source.on_host.begin(), fresh.source.on_host.end());
  if (const Index reach = place_in_gaps(lists, kept.size()); reach > source_store_.capacity()) {
    const Index needed = place_in_gaps(lists, 0);
    source_store_.reallocate(storage.backend(), std::max(reach, needed + needed / 4),
                             storage.upload(old_rows),
                             storage.upload(joined(std::span(lists).first(kept.size()))));
  }
  const Ids from = storage.upload(joined(fresh.source.on_host));
  const Ids to = storage.upload(joined(std::span(lists).subspan(kept.size())));
  for (Index i = 0; i < source_store_.count(); ++i) {
    if (fresh.source_values_[i])
      source_store_.write(storage.backend(), i, fresh.source_values_[i].value, from, to);
    source_values_[i] = {source_store_[i]};
  }
  source = described(storage, std::move(lists), fresh.source);
}

void DecoderState::admit(Context& storage, std::span<const std::int32_t> kept, DecoderState fresh,
                         Index count) {
  fresh.source.on_host.resize(count);  // A decoder without attention lists no rows.
  admit_sources(storage, kept, fresh);

  RowList added(count);
  std::iota(added.begin(), added.end(), 0);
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
