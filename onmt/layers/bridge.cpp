#include "onmt/layers/bridge.h"

#include "onmt/ops/activation.h"
#include "onmt/ops/linear.h"
#include "onmt/ops/rows.h"

namespace onmt {

Bridge::Bridge(ParameterStore& store, Kind kind, Index encoder_layers, const RnnShape& decoder)
    : kind_(kind), decoder_layers_(decoder.layers) {
  const Index per_layer = (decoder.cell == CellType::lstm ? 2 : 1) * decoder.hidden_size;
  if (kind == Kind::dense || kind == Kind::dense_nonlinear)
    weight_ =
        &store.weight("bridge.weight", decoder.layers * per_layer, encoder_layers * per_layer);
}

std::vector<RnnState> Bridge::operator()(Context& ctx, const std::vector<RnnState>& encoder) const {
  if (kind_ == Kind::copy) return encoder;
  std::vector<RnnState> decoder(decoder_layers_);
  if (kind_ == Kind::none) return decoder;

  std::vector<Var> parts;
  for (const RnnState& state : encoder)
    for (const Var& part : {state.cell, state.hidden})
      if (part) parts.push_back(part);
  Var mapped = linear(ctx, concatenate(ctx, parts), *weight_);
  if (kind_ == Kind::dense_nonlinear) mapped = activate(ctx, mapped, Activation::Function::tanh);

  const Index size = parts[0].cols();
  Index taken = 0;
  for (RnnState& state : decoder) {
    if (encoder[0].cell) state.cell = mapped.columns(size * taken++, size);
    state.hidden = mapped.columns(size * taken++, size);
  }
  return decoder;
}

}  // namespace onmt
