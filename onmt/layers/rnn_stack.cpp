#include "onmt/layers/rnn_stack.h"

#include <array>
#include "onmt/ops/linear.h"
#include "onmt/ops/rows.h"
#include "onmt/ops/saving_memory.h"

namespace onmt {

RnnStack::RnnStack(ParameterStore& store, const std::string& name, const RnnShape& shape)
    : shape_(shape) {
  const Index hidden = shape.hidden_size;
  const Index gates = weight_blocks(shape.cell) * hidden;
  const bool input_fits = shape.input_size == hidden && !shape.has_side_input;
  for (Index i = 0; i < shape.layers; ++i) {
    const std::string layer = fmt::format("{}.{}", name, shape.first_layer + i);
    layers_.push_back(
        {store.weight(layer + ".input_weight", gates,
                      i == 0 && !shape.linear_skips ? shape.input_size : hidden),
         {shape.cell, &store.weight(layer + ".hidden_weight", gates, hidden),
          DropoutSite(layer + ".state", shape.is_variational ? shape.dropout : 0),
          float(shape.gradient_clip)},
         store.bias(layer + ".bias", gates),
         shape.cell == CellType::gru ? &store.bias(layer + ".hidden_bias", hidden) : nullptr,
         DropoutSite(layer, i > 0 ? shape.dropout : 0),
         shape.residual && (i > 0 || input_fits) &&
             (i + 1 < shape.layers || shape.top_is_residual)});
    if (!shape.linear_skips) continue;
    skips_.push_back(
        &store.weight(layer + ".skip_weight", hidden, i == 0 ? shape.input_size : 2 * hidden));
    if (i > 0) skips_.back()->suggest_range(0);
  }
}

Var RnnStack::input_part(Var gates) const {
  const Index cols = first_parameter().rows();
  return gates.columns(gates.cols() - cols, cols);
}

Var RnnStack::input_gates(Context& ctx, Index layer, Var x) const {
  const Layer& l = layers_[layer];
  const Var gates = ctx.make_overwritten(x.rows(), gate_blocks(shape_.cell) * shape_.hidden_size);
  linear_into(ctx, input_part(gates), x, l.input_weight, &l.bias);
  if (l.hidden_bias != nullptr)
    fill_rows(ctx, gates.columns(0, shape_.hidden_size), *l.hidden_bias);
  return gates;
}

std::vector<Var> RnnStack::run_layer(Context& ctx, Index layer, Var x, const Pass& pass) const {
  const Layer& l = layers_[layer];
  x = l.dropout(ctx, x, pass.noise_keys);
  const RnnState all =
      rnn_sequence(ctx, l.recurrence, input_gates(ctx, layer, x), pass.layout,
                   {.noise_keys = pass.noise_keys,
                    .initial = pass.states != nullptr ? (*pass.states)[layer] : RnnState{},
                    .reads_cells = bool(pass.last_rows)});
  if (pass.states != nullptr) (*pass.states)[layer] = pass.layout.at(all, pass.layout.steps() - 1);
  const auto last_of = [&](Var rows) {
    return pass.last_rows && rows ? gather(ctx, rows, pass.last_rows) : Var{};
  };
  return {l.is_residual ? add_residual(ctx, x, all.hidden) : all.hidden, last_of(all.hidden),
          last_of(all.cell)};
}

// The map is the sum of its two inputs, plus a matrix that starts at zero. So the stack starts as a
// residual one. From random matrices, a deep stack learns very slowly.
Var RnnStack::skip(Context& ctx, Index layer, Var skipped, Var below) const {
  if (layer == 0) return linear(ctx, below, *skips_[0]);
  const Var mapped = add(ctx, skipped, below);
  add_linear(ctx, mapped, concatenate(ctx, std::array{skipped, below}), *skips_[layer]);
  return mapped;
}

Encoded RnnStack::run(Context& ctx, Var x, Pass pass) const {
  // A recomputed layer runs again in backward, when the caller's states are gone.
  if (shape_.recomputes && ctx.is_training()) pass.states = nullptr;
  if (pass.states != nullptr) pass.states->resize(layers_.size());
  Encoded encoded{x};
  Var skipped;
  for (Index i = 0; i < shape_.layers; ++i) {
    if (shape_.linear_skips) encoded.outputs = skipped = skip(ctx, i, skipped, encoded.outputs);
    const std::vector<Var> results = recomputed_if(
        shape_.recomputes, ctx, [this, i, input = encoded.outputs, pass](Context& own) {
          return run_layer(own, i, input, pass);
        });
    encoded.outputs = results[0];
    if (pass.last_rows) encoded.final_states.push_back({results[1], results[2]});
  }
  if (skipped) encoded.outputs = concatenate(ctx, std::array{skipped, encoded.outputs});
  return encoded;
}

Var RnnStack::step(Context& ctx, Var x, Var gates, std::vector<RnnState>& states, Ids noise_keys,
                   const UniqueRows& equal_states) const {
  for (Index i = 0; i < shape_.layers; ++i) {
    const Layer& l = layers_[i];
    x = l.dropout(ctx, x, noise_keys);
    if (i > 0) gates = input_gates(ctx, i, x);
    states[i] = rnn_cell(ctx, l.recurrence, gates, states[i].slice(0, gates.rows()), noise_keys,
                         equal_states);
    x = l.is_residual ? add(ctx, states[i].hidden, x) : states[i].hidden;
  }
  return x;
}

}  // namespace onmt
