#include "onmt/layers/lstm_stack.h"

#include "onmt/ops/linear.h"
#include "onmt/ops/rows.h"

namespace onmt {

LstmStack::LstmStack(ParameterStore& store, const std::string& name, const Shape& shape) {
  const Index hidden = shape.hidden_size;
  const bool input_fits = shape.input_size == hidden && !shape.has_side_input;
  for (Index i = 0; i < shape.layers; ++i) {
    const std::string layer = fmt::format("{}.{}", name, i);
    layers_.push_back(
        {store.weight(layer + ".input_weight", 4 * hidden, i == 0 ? shape.input_size : hidden),
         store.weight(layer + ".hidden_weight", 4 * hidden, hidden),
         store.bias(layer + ".bias", 4 * hidden), DropoutSite(layer, shape.dropout),
         shape.residual && i >= (input_fits ? 1 : 2)});
  }
}

Var LstmStack::input_gates(Context& ctx, Index layer, Var x) const {
  const Layer& l = layers_[layer];
  const Var gates = ctx.make_overwritten(x.rows(), l.input_weight.rows());
  linear_into(ctx, gates, x, l.input_weight, &l.bias);
  return gates;
}

Var LstmStack::input_above(Context& ctx, Index layer, Var input, Var output, Ids noise_keys) const {
  const Layer& above = layers_[layer + 1];
  return above.dropout(ctx, above.is_residual ? add(ctx, output, input) : output, noise_keys);
}

std::vector<LstmState> LstmStack::run(Context& ctx, Var x, const Layout& layout,
                                      Ids noise_keys) const {
  std::vector<LstmState> states;
  for (Index i = 0; i < std::ssize(layers_); ++i) {
    if (i > 0) x = input_above(ctx, i - 1, x, states.back().hidden, noise_keys);
    states.push_back(lstm_sequence(ctx, input_gates(ctx, i, x), layers_[i].hidden_weight, layout));
  }
  return states;
}

Var LstmStack::step(Context& ctx, Var x, Var gates, std::vector<LstmState>& states,
                    Ids noise_keys) const {
  for (Index i = 0; i < std::ssize(layers_); ++i) {
    if (i > 0) {
      x = input_above(ctx, i - 1, x, states[i - 1].hidden, noise_keys);
      gates = input_gates(ctx, i, x);
    }
    const LstmState before = states[i].slice(0, gates.rows());
    add_linear(ctx, gates, before.hidden, layers_[i].hidden_weight);
    states[i] = lstm_cell(ctx, gates, before.cell);
  }
  return states.back().hidden;
}

}  // namespace onmt
