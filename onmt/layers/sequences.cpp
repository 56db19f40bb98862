#include "onmt/layers/sequences.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "onmt/base/random.h"

namespace onmt {
namespace {

Layout layout_of(const Context& ctx, std::span<const Index> lengths) {
  if (!ctx.backend().mode().wants_padding()) return Layout::packed(lengths);
  return Layout::rectangular(bucket_of(std::ssize(lengths)), bucket_of(lengths.front()));
}

}  // namespace

// Four sizes between each power of two and the next: few shapes, and under a fifth is padding.
Index bucket_of(Index size) {
  return round_up(size, std::max<Index>(Index(std::bit_floor(std::uint64_t(size))) / 4, 1));
}

std::vector<RowList> Sequences::rows_in_table() const {
  std::vector<RowList> rows(slots.size());
  for (Index s = 0; s < std::ssize(rows); ++s)
    for (Index t = 0; t < host_spans[2 * s + 1]; ++t) rows[s].push_back(row(s, t));
  return rows;
}

std::vector<RowList> Sequences::rows_in_spans() const {
  std::vector<RowList> rows(slots.size());
  for (Index s = 0; s < std::ssize(rows); ++s)
    for (Index t = 0; t < host_spans[2 * s + 1]; ++t) rows[s].push_back(host_spans[2 * s] + t);
  return rows;
}

Sequences arrange(Context& ctx, std::span<const SentenceInfo> sentences, bool is_variational) {
  std::vector<Index> by_slot(sentences.size());
  std::iota(by_slot.begin(), by_slot.end(), 0);
  std::ranges::stable_sort(by_slot, std::greater(), [&](Index s) { return sentences[s].length; });
  std::vector<Index> lengths(sentences.size());
  std::ranges::transform(by_slot, lengths.begin(), [&](Index s) { return sentences[s].length; });
  require(!lengths.empty() && lengths.back() > 0, "a sentence is empty");
  const Layout layout = layout_of(ctx, lengths);

  std::vector<Index> slots(sentences.size());
  RowList keys(layout.rows());
  RowList reversed(layout.rows(), kNoRow);
  RowList last_rows(layout.slots(), kNoRow);
  RowList table(layout.slots() * layout.steps(), kNoRow);
  RowList memory_rows(layout.rows(), kNoRow);
  RowList spans(2 * layout.slots());
  for (Index slot = 0, first = 0; slot < std::ssize(lengths); first += lengths[slot++]) {
    const Index sentence = by_slot[slot];
    const Index length = lengths[slot];
    Random noise(sentences[sentence].noise_seed);
    for (Index t = 0; t < length; ++t) {
      const Index row = layout.row(slot, t);
      keys[row] = is_variational && t > 0 ? keys[slot] : std::int32_t(noise.next());
      reversed[row] = layout.row(slot, length - 1 - t);
      table[sentence * layout.steps() + t] = memory_rows[first + t] = row;
    }
    slots[sentence] = slot;
    last_rows[sentence] = layout.row(slot, length - 1);
    spans[2 * sentence] = first;
    spans[2 * sentence + 1] = length;
  }
  return {.layout = layout,
          .slots = std::move(slots),
          .host_spans = spans,
          .noise_keys = ctx.upload(keys),
          .reversed = ctx.upload(reversed),
          .last_rows = ctx.upload(last_rows),
          .table = ctx.upload(table, layout.steps()),
          .memory_rows = ctx.upload(memory_rows),
          .spans = ctx.upload(spans, 2)};
}

}  // namespace onmt
