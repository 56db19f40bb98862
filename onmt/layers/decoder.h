#pragma once

#include <span>
#include <vector>

#include "onmt/layers/encoder.h"
#include "onmt/layers/kv_cache.h"
#include "onmt/ops/attend.h"
#include "onmt/ops/unique_rows.h"

namespace onmt {

struct TargetInput {
  Sequences sequences;  // In search, only its layout and positions.
  std::vector<Lookup> words;
  Ids sentences;       // For each slot, the source sentence that it translates.
  Ids rows_by_source;  // The same, as a table of rows.

  bool is_one_step() const { return !sequences.table; }
};

// Each kind of decoder uses its own fields. Search knows none of them.
struct DecoderState {
  // Per sentence, and shared by its beams.
  Memory memory;
  std::vector<Var> layer_memories;  // Keys and values.
  Ids memory_table;
  std::vector<RowList>
      host_rows;  // What the spans or the table list, so admit() reads nothing back.
  std::vector<RnnState> first_layers;  // After admit(): what its beams start from.

  // Per row: a sentence in training, a beam in search.
  std::vector<RnnState> layers;
  Var feed;
  KvCache cache;

  std::vector<std::int32_t> positions;  // In search: the steps that it has taken.
  UniqueRows same_parent;               // Search may say which rows of a step are equal.
  UniqueRows same_word;

  // If wanted, the last step's weights: [rows, longest source]. A Transformer's attention is its
  // top layer's. Its alignment is that of the layer below, which follows the words better (Garg et
  // al., 2019).
  bool wants_attention = false;
  bool wants_alignment = false;
  Tensor attention;
  Tensor alignment;

  // Search goes on with the `kept` sentences, and after them the first `count` of `fresh`, which
  // have no rows yet. All that is per sentence is copied into `home`.
  void admit(Context& home, std::span<const std::int32_t> kept, DecoderState fresh, Index count);
  // Row r continues from what was row parents[r]. With kNoRow, it starts sentences[r].
  void reorder(Context& ctx, std::span<const std::int32_t> parents,
               std::span<const std::int32_t> sentences = {});
};

class Decoder {
 public:
  virtual ~Decoder() = default;

  // Its use of this and all later parameters starts in start().
  virtual const Parameter& first_parameter() const = 0;

  // `positions` is for each row; without it they follow from the layout.
  virtual void prepare(Context& /*ctx*/, Sequences& /*target*/,
                       std::span<const std::int32_t> /*positions*/) const {}

  // A language model has no source. `ctx` must last as long as the state.
  virtual DecoderState start(Context& ctx, const Encoded& encoded,
                             const Sequences& source) const = 0;

  // Training passes every step; search passes one. Returns [tokens, size].
  virtual Var operator()(Context& ctx, Var embedded, const TargetInput& target,
                         DecoderState& state) const = 0;
};

}  // namespace onmt
