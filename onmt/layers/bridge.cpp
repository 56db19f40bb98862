#include "onmt/layers/bridge.h"

#include "onmt/ops/activation.h"
#include "onmt/ops/linear.h"
#include "onmt/ops/rows.h"

namespace onmt {

Bridge::Bridge(ParameterStore& store, Kind kind, Index encoder_layers, Index decoder_layers,
               Index size)
    : kind_(kind), decoder_layers_(decoder_layers) {
  if (kind == Kind::dense || kind == Kind::dense_nonlinear)
    weight_ = &store.weight("bridge.weight", 2 * decoder_layers * size, 2 * encoder_layers * size);
}

std::vector<LstmState> Bridge::operator()(Context& ctx,
                                          const std::vector<LstmState>& encoder) const {
  if (kind_ == Kind::copy) return encoder;
  std::vector<LstmState> decoder(decoder_layers_);
  if (kind_ == Kind::none) return decoder;

  std::vector<Var> parts;
  for (const LstmState& state : encoder) parts.insert(parts.end(), {state.cell, state.hidden});
  const Var mapped = linear(ctx, concatenate(ctx, parts), *weight_);
  if (kind_ == Kind::dense_nonlinear) tanh_in_place(ctx, mapped);

  const Index size = parts[0].cols();
  for (Index i = 0; i < decoder_layers_; ++i)
    decoder[i] = {.hidden = mapped.columns((2 * i + 1) * size, size),
                  .cell = mapped.columns(2 * i * size, size)};
  return decoder;
}

}  // namespace onmt
