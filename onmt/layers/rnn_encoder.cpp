#include "onmt/layers/rnn_encoder.h"

#include <array>

#include "onmt/ops/rows.h"

namespace onmt {
namespace {

LstmStack::Shape one_direction(LstmStack::Shape shape, std::optional<RnnEncoder::Merge> merge) {
  if (merge == RnnEncoder::Merge::concat) shape.hidden_size /= 2;
  return shape;
}

Encoded read(Context& ctx, const LstmStack& stack, Var x, const SourceInput& source,
             Ids memory_rows) {
  const std::vector<LstmState> states = stack.run(ctx, x, source.layout, source.noise_keys);
  Encoded encoded{.outputs = gather(ctx, states.back().hidden, memory_rows)};
  for (const LstmState& layer : states)
    encoded.final_states.push_back(
        {gather(ctx, layer.hidden, source.last_rows), gather(ctx, layer.cell, source.last_rows)});
  return encoded;
}

}  // namespace

RnnEncoder::RnnEncoder(ParameterStore& store, const LstmStack::Shape& shape,
                       std::optional<Merge> merge)
    : merge_(merge), forward_(store, "encoder.forward", one_direction(shape, merge)) {
  if (merge) backward_.emplace(store, "encoder.backward", one_direction(shape, merge));
}

// Reading backward is reading the reversed sentences, whose layout is the same. Padding therefore
// always trails, and the recurrence needs no masks.
Encoded RnnEncoder::operator()(Context& ctx, Var embedded, const SourceInput& source) const {
  Encoded encoded = read(ctx, forward_, embedded, source, source.memory_rows);
  if (!backward_) return encoded;

  const Encoded backward = read(ctx, *backward_, gather(ctx, embedded, source.reversed), source,
                                source.reversed_memory_rows);
  encoded.outputs = merged(ctx, encoded.outputs, backward.outputs);
  for (Index i = 0; i < std::ssize(encoded.final_states); ++i) {
    LstmState& state = encoded.final_states[i];
    state = {merged(ctx, state.hidden, backward.final_states[i].hidden),
             merged(ctx, state.cell, backward.final_states[i].cell)};
  }
  return encoded;
}

Var RnnEncoder::merged(Context& ctx, Var forward, Var backward) const {
  return merge_ == Merge::sum ? add(ctx, forward, backward)
                              : concatenate(ctx, std::array{forward, backward});
}

}  // namespace onmt
