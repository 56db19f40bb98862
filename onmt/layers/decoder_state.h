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
  // Whether the decoder reads its StepSlots and SourceSlots in bf16.
  enum class Bf16Use { never, accepted, needed };
  void set_bf16_use(Bf16Use use) { bf16_use_ = use; }

 private:
  friend class DecoderState;

  Index row_slots_ = 0;
  Index source_slots_ = 0;
  std::vector<Index> step_widths_;
  Bf16Use bf16_use_ = Bf16Use::never;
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
  // bf16 halves the memory that each step of search reads.
  explicit DecoderState(const StateLayout& layout, bool prefers_bf16 = false)
      : rows(layout.row_slots_),
        cache(layout.step_widths_, type_for(layout, prefers_bf16)),
        source_type_(type_for(layout, prefers_bf16)),
        source_values_(layout.source_slots_) {}

  Var& operator[](RowSlot slot) { return rows[slot.index]; }
  Var& operator[](SourceSlot slot) { return source_values_[slot.index]; }

  // Continuous batching: keeps the `kept` sentences and appends the first `count` sentences of
  // `fresh`, which have no beams yet. Row lists and initial states go into `storage`.
  void admit(Context& storage, std::span<const std::int32_t> kept, DecoderState fresh, Index count);
  // Row r continues from the previous step's row parents[r]. With kNoRow, it starts sentences[r].
  void reorder(Context& ctx, std::span<const std::int32_t> parents,
               std::span<const std::int32_t> sentences = {});

  std::vector<Var> rows;  // Every RowSlot. A row is a sentence in training, and a beam in search.
  KvCache cache;          // Every StepSlot.
  SourceRows source;
  RowList positions;  // In search: the steps that each row has taken.

 private:
  static DType type_for(const StateLayout& layout, bool prefers_bf16) {
    using enum StateLayout::Bf16Use;
    return layout.bf16_use_ == needed || (layout.bf16_use_ == accepted && prefers_bf16)
               ? DType::bfloat16
               : DType::float32;
  }
  void admit_sources(Context& storage, std::span<const std::int32_t> kept,
                     const DecoderState& fresh);

  DType source_type_ = DType::float32;
  std::vector<Var> source_values_;
  RowStore
      source_store_;  // After admit(): holds source_values_. A sentence's rows are consecutive.
  std::vector<Var> initial_rows_;  // After admit(): what each sentence's beams start from.
};

}  // namespace onmt
