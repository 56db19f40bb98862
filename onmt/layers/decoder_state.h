// What a decoder keeps between steps. The decoder declares slots, and search moves their contents
// about without knowing what they mean.
#pragma once

#include <span>
#include <vector>

#include "onmt/layers/kv_cache.h"
#include "onmt/layers/sequences.h"

namespace onmt {

// A slot's type is its scope, which says what search does with its contents.
struct RowSlot {  // Follows a beam when beams are reordered: a recurrent state.
  Index index;
};
struct StepSlot {  // Grows by a row at each step of a beam: self-attention's keys and values.
  Index index;
};
struct SourceSlot {  // A row for each source token, shared by the sentence's beams.
  Index index;
};

// The slots that a decoder declares when it is built.
class StateLayout {
 public:
  // Declares `count` consecutive slots, and returns the first.
  RowSlot per_row(Index count = 1) { return {std::exchange(row_slots_, row_slots_ + count)}; }
  SourceSlot per_source_token() { return {source_slots_++}; }
  StepSlot per_step(Index width) {
    step_widths_.push_back(width);
    return {std::ssize(step_widths_) - 1};
  }

 private:
  friend class DecoderState;

  Index row_slots_ = 0;
  Index source_slots_ = 0;
  std::vector<Index> step_widths_;
};

// Which rows of a SourceSlot belong to which sentence. A decoder sets the spans or the table,
// whichever its attention kernel takes.
struct SourceRows {
  Ids spans;  // [sentences, 2]: the first row and the length.
  Ids table;  // [sentences, longest]
  Index longest = 0;
  std::vector<RowList> on_host;  // The same rows, so that admit() reads nothing back.
};

// The contents of a decoder's slots. An absent Var in a RowSlot stands for zeros.
class DecoderState {
 public:
  DecoderState() = default;
  explicit DecoderState(const StateLayout& layout)
      : rows(layout.row_slots_), cache(layout.step_widths_), source_values_(layout.source_slots_) {}

  Var& operator[](RowSlot slot) { return rows[slot.index]; }
  Var& operator[](SourceSlot slot) { return source_values_[slot.index]; }

  // Continuous batching: keeps the `kept` sentences and appends the first `count` sentences of
  // `fresh`, which have no beams yet. All per-sentence data is copied into `storage`.
  void admit(Context& storage, std::span<const std::int32_t> kept, DecoderState fresh, Index count);
  // Row r continues from the previous step's row parents[r]. With kNoRow, it starts sentences[r].
  void reorder(Context& ctx, std::span<const std::int32_t> parents,
               std::span<const std::int32_t> sentences = {});

  std::vector<Var> rows;  // Every RowSlot. A row is a sentence in training, and a beam in search.
  KvCache cache;          // Every StepSlot.
  SourceRows source;
  RowList positions;  // In search: the steps that each row has taken.

 private:
  std::vector<Var> source_values_;
  std::vector<Var> initial_rows_;  // After admit(): what each sentence's beams start from.
};

}  // namespace onmt
