#pragma once

#include <span>
#include <vector>

#include "onmt/layers/attention_cache.h"
#include "onmt/layers/encoder.h"
#include "onmt/ops/attend.h"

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

  // Per row: a sentence in training, a beam in search.
  std::vector<RnnState> layers;
  Var feed;
  AttentionCache cache;

  Index steps = 0;  // That search has taken.
  bool wants_attention = false;
  Tensor attention;  // If wanted, the last step's weights: [rows, longest source].

  // Row r continues from what was row parents[r].
  void reorder(Context& ctx, std::span<const std::int32_t> parents);
};

class Decoder {
 public:
  virtual ~Decoder() = default;

  // Its use of this and all later parameters starts in start().
  virtual const Parameter& first_parameter() const = 0;

  virtual void prepare(Context& /*ctx*/, Sequences& /*target*/, Index /*first_position*/) const {}

  // A language model has no source. `ctx` must last as long as the state.
  virtual DecoderState start(Context& ctx, const Encoded& encoded,
                             const Sequences& source) const = 0;

  // Training passes every step; search passes one. Returns [tokens, size].
  virtual Var operator()(Context& ctx, Var embedded, const TargetInput& target,
                         DecoderState& state) const = 0;
};

}  // namespace onmt
