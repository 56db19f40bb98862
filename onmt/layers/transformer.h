#pragma once

#include "onmt/layers/decoder.h"
#include "onmt/layers/transformer_layer.h"

namespace onmt {

// What encoder and decoder share: the input, scaled by the root of its size and projected if that
// is not the model's; its positions; the layers; and after pre-norm layers, a last normalisation.
class TransformerStack {
 public:
  using View = TransformerLayer::View;

  TransformerStack(ParameterStore& store, const std::string& name, const TransformerShape& shape,
                   bool has_source);

  const TransformerShape& shape() const { return shape_; }
  const std::vector<TransformerLayer>& layers() const { return layers_; }
  const Positions& positions() const { return positions_; }

  // `memories` and `memory_weights` are for each layer's view, or empty.
  Var operator()(Context& ctx, Var x, const View& view, const std::vector<Var>& memories,
                 const std::vector<Tensor>& memory_weights = {}) const;

 private:
  TransformerShape shape_;
  std::optional<Linear> projection_;
  Positions positions_;
  std::vector<TransformerLayer> layers_;
  std::optional<Norm> norm_;
};

class TransformerEncoder final : public Encoder {
 public:
  TransformerEncoder(ParameterStore& store, const TransformerShape& shape)
      : stack_(store, "encoder", shape, /*has_source=*/false) {}

  Levels prepare(Context& ctx, std::span<const Extent> sentences) const override;
  Encoded operator()(Context& ctx, Var x, const Levels& levels) const override;

 private:
  TransformerStack stack_;
};

class TransformerDecoder final : public Decoder {
 public:
  TransformerDecoder(ParameterStore& store, const TransformerShape& shape, bool has_source)
      : stack_(store, "decoder", shape, has_source) {}

  const Parameter& first_parameter() const override { return stack_.layers()[0].first_parameter(); }
  void prepare(Context& ctx, Sequences& target,
               std::span<const std::int32_t> positions) const override;
  DecoderState start(Context& ctx, const Encoded& encoded, const Sequences& source) const override;
  Var operator()(Context& ctx, Var embedded, const TargetInput& target,
                 DecoderState& state) const override;

 private:
  TransformerStack stack_;
};

}  // namespace onmt
