#pragma once

#include <memory>

#include "onmt/layers/bridge.h"
#include "onmt/layers/decoder.h"
#include "onmt/layers/source_attention.h"

namespace onmt {

// A recurrent stack with attention. With input feeding, each step also reads the previous output.
class RnnDecoder final : public Decoder {
 public:
  struct Options {
    Bridge::Kind bridge;
    Index encoder_layers;
    const AttentionVariant* attention;  // Null for no attention.
    SourceAttention::Score score;
  };

  RnnDecoder(ParameterStore& store, const RnnShape& shape, const Options& options);

  const Parameter& first_parameter() const override { return stack_.first_parameter(); }
  bool has_variational_dropout() const override { return stack_.shape().is_variational; }
  bool uses_unique_rows() const override { return true; }
  DecoderState start(Context& ctx, const Encoded& encoded, const Sequences& source) const override;
  Decoded operator()(Context& ctx, Var embedded, const TargetInput& target,
                     DecoderState& state) const override;

 private:
  bool can_fuse(const Context& ctx) const;
  // All steps of training in few launches, for a GPU. `word_gates` is from first_gates().
  Var run_fused(Context& ctx, Var word_gates, const TargetInput& target, Memory memory,
                DecoderState& state) const;

  Bridge bridge_;
  RnnStack stack_;
  const Parameter* feed_weight_ = nullptr;
  std::unique_ptr<SourceAttention> attention_;
  DropoutSite dropout_;

  RowSlot layer_states_ = state_layout().per_row(2 * stack_.shape().layers);
  RowSlot feed_ = state_layout().per_row();
  SourceSlot keys_ = state_layout().per_source_token();  // Absent if the keys are the values.
  SourceSlot values_ = state_layout().per_source_token();
};

// A language model's recurrent decoder. Without input feeding, it can run one layer at a time.
class SourcelessRnnDecoder final : public Decoder {
 public:
  SourcelessRnnDecoder(ParameterStore& store, const RnnShape& shape)
      : stack_(store, "decoder", shape), dropout_("decoder.output", shape.dropout) {
    state_layout().per_row(2 * shape.layers);  // The stack's states are all that it keeps.
  }

  const Parameter& first_parameter() const override { return stack_.first_parameter(); }
  bool has_variational_dropout() const override { return stack_.shape().is_variational; }
  Decoded operator()(Context& ctx, Var embedded, const TargetInput& target,
                     DecoderState& state) const override;

 private:
  RnnStack stack_;
  DropoutSite dropout_;
};

}  // namespace onmt
