#pragma once

#include <span>
#include <vector>

#include "onmt/layers/decoder_state.h"
#include "onmt/layers/encoder.h"

namespace onmt {

// Which rows of a search step are equal, and which attention weights search wants back.
struct StepOptions {
  UniqueRows same_parent;
  UniqueRows same_word;
  bool wants_attention = false;
  bool wants_alignment = false;
};

struct TargetInput {
  Sequences sequences;  // In search, only its layout and positions.
  std::vector<Lookup> words;
  Ids sentences;       // For each target sequence, the source sentence that it translates.
  Ids rows_by_source;  // For each source sentence, the target rows that attend to it.
  StepOptions step;
  Ids each_row;    // These two come from prepare_step(): a list of each row alone,
  Ids cache_rows;  // and each row's list of the cache's rows.

  bool is_one_step() const { return !sequences.table; }
};

struct Decoded {
  Var output;  // [tokens, size]
  // If StepOptions asks for them, the last step's attention weights: [rows, longest source]. In a
  // Transformer, `attention` is the top layer's, and `alignment` comes from the layer below, which
  // aligns words better (Garg et al., 2019).
  Floats attention;
  Floats alignment;
};

// Turns the embedded target tokens into the output layer's input. Recurrent or a Transformer.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Nothing uses this parameter, or one that is declared after it, before start() is called.
  virtual const Parameter& first_parameter() const = 0;
  // Sets the range of the embeddings' initial values, if this decoder needs another than Glorot's.
  virtual void suggest_range(const Parameter& /*embedding*/) const {}
  // With variational dropout, all tokens of a sentence need the same mask.
  virtual bool has_variational_dropout() const { return false; }
  // Whether the decoder saves work when search says which rows are equal.
  virtual bool uses_unique_rows() const { return false; }

  // Uploads position encodings. `positions` is per row, or empty to follow the layout.
  virtual void prepare(Context& /*ctx*/, Sequences& /*target*/,
                       std::span<const std::int32_t> /*positions*/) const {}
  // Uploads all else that a step of search needs, so that no upload comes between its kernels.
  virtual void prepare_step(Context& /*ctx*/, TargetInput& /*target*/,
                            DecoderState& /*state*/) const {}

  DecoderState empty_state(bool prefers_bf16 = false) const {
    return DecoderState(state_layout_, prefers_bf16);
  }
  // The state before the first step. `ctx` must last as long as the state.
  virtual DecoderState start(Context& /*ctx*/, const Encoded& /*encoded*/,
                             const Sequences& /*source*/) const {
    return empty_state();
  }
  // Training passes every step; search passes one.
  virtual Decoded operator()(Context& ctx, Var embedded, const TargetInput& target,
                             DecoderState& state) const = 0;

 protected:
  StateLayout& state_layout() { return state_layout_; }

 private:
  StateLayout state_layout_;
};

}  // namespace onmt
