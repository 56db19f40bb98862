#pragma once

#include "onmt/layers/decoder.h"
#include "onmt/layers/transformer_layer.h"

namespace onmt {

// What a Transformer's encoder and decoder share. The embeddings are scaled, projected if they are
// not as wide as the model, and given their positions. The layers follow, and a last norm if the
// layers are pre-norm.
class TransformerStack {
 public:
  using View = TransformerLayer::View;

  TransformerStack(ParameterStore& store, const std::string& name, const TransformerShape& shape,
                   StateLayout* state, bool has_source);

  void suggest_range(const Parameter& embedding) const;
  const TransformerShape& shape() const { return shape_; }
  const std::vector<TransformerLayer>& layers() const { return layers_; }
  const Positions& positions() const { return positions_; }

  // Called before each layer, with its number and input. It completes that layer's view.
  using BeforeLayer = FunctionRef<void(Index layer, Var input, View& view)>;

  // Nothing may read x afterwards.
  Var operator()(Context& ctx, Var x, View view, BeforeLayer before_layer) const;

 private:
  TransformerShape shape_;
  std::optional<Linear> projection_;
  Positions positions_;
  std::optional<Norm> embedding_norm_;
  std::vector<TransformerLayer> layers_;
  std::optional<Norm> norm_;
};

class TransformerEncoder final : public Encoder {
 public:
  TransformerEncoder(ParameterStore& store, const TransformerShape& shape)
      : stack_(store, "encoder", shape, nullptr, /*has_source=*/false) {}

  void suggest_range(const Parameter& embedding) const override { stack_.suggest_range(embedding); }
  bool wants_output_dropout() const override { return false; }
  PyramidLevels prepare(Context& ctx, std::span<const SentenceInfo> sentences) const override;
  Encoded operator()(Context& ctx, Var x, const PyramidLevels& levels) const override;
  Var run(Context& ctx, Var x, const Sequences& source,
          TransformerStack::BeforeLayer before_layer) const {
    return stack_(ctx, x, {source.noise_keys, source.positions, source.table, source.table},
                  before_layer);
  }
  const Positions& positions() const { return stack_.positions(); }

 private:
  TransformerStack stack_;
};

class TransformerDecoder final : public Decoder {
 public:
  TransformerDecoder(ParameterStore& store, const TransformerShape& shape, bool has_source)
      : stack_(store, "decoder", shape, &state_layout(), has_source) {}

  void suggest_range(const Parameter& embedding) const override { stack_.suggest_range(embedding); }
  const Parameter& first_parameter() const override { return stack_.layers()[0].first_parameter(); }
  void prepare(Context& ctx, Sequences& target,
               std::span<const std::int32_t> positions) const override;
  void prepare_step(Context& ctx, TargetInput& target, DecoderState& state) const override;
  DecoderState start(Context& ctx, const Encoded& encoded, const Sequences& source) const override;
  Decoded operator()(Context& ctx, Var embedded, const TargetInput& target,
                     DecoderState& state) const override;

 private:
  TransformerStack stack_;
};

}  // namespace onmt
