#include "onmt/ops/lstm.h"

namespace onmt {
namespace {

LstmState make_state(Context& ctx, Var gates) {
  require(!gates.grad || gates.grad.data == gates.value.data, "gates must be overwritable");
  return {ctx.make(gates.rows(), gates.cols() / 4), ctx.make(gates.rows(), gates.cols() / 4)};
}

// The arguments of both kernels.
LstmCellBackward cell_arguments(Var gates, Var previous_cell, const LstmState& next) {
  return {.forward = {gates.value, previous_cell.value, next.cell.value, next.hidden.value},
          .cell_grad = next.cell.grad,
          .hidden_grad = next.hidden.grad,
          .previous_cell_grad = previous_cell.grad};
}

struct Sequence {
  Var gates;
  LstmState states;
  const Parameter* weight;
  Layout layout;

  LstmState before(Index t) const {
    return t > 0 ? states.slice(layout.offset(t - 1), layout.width(t)) : LstmState{};
  }

  LstmCellBackward cell(Index t) const {
    return cell_arguments(layout.at(gates, t), before(t).cell, layout.at(states, t));
  }

  LstmSequence whole() const {
    return {weight->value(),     layout.slots(),   gates.value,       states.cell.value,
            states.hidden.value, states.cell.grad, states.hidden.grad};
  }

  void forward(Backend& backend) const {
    if (layout.is_rectangular() && backend.lstm_sequence(whole())) return;
    for (Index t = 0; t < layout.steps(); ++t) {
      if (t > 0)
        backend.gemm({.a = before(t).hidden.value,
                      .weight = weight->packed(backend),
                      .out = layout.at(gates.value, t),
                      .accumulate = true});
      backend.lstm_cell(cell(t).forward);
    }
  }

  void backward(Backend& backend) const {
    if (layout.is_rectangular() && backend.lstm_sequence_backward(whole())) return;
    for (Index t = layout.steps() - 1; t >= 0; --t) {
      backend.lstm_cell_backward(cell(t));
      if (t > 0)
        backend.gemm({.a = layout.at(gates.grad, t),
                      .weight = weight->packed_for_backward(backend),
                      .out = before(t).hidden.grad,
                      .accumulate = true});
    }
  }
};

}  // namespace

LstmState lstm_cell(Context& ctx, Var gates, Var previous_cell) {
  const LstmState next = make_state(ctx, gates);
  const LstmCellBackward arguments = cell_arguments(gates, previous_cell, next);
  ctx.backend().lstm_cell(arguments.forward);
  ctx.on_backward([arguments](Backend& backend) { backend.lstm_cell_backward(arguments); });
  return next;
}

LstmState lstm_sequence(Context& ctx, Var gates, const Parameter& hidden_weight,
                        const Layout& layout) {
  const Sequence sequence{gates, make_state(ctx, gates), &hidden_weight, layout};
  sequence.forward(ctx.backend());
  ctx.show(hidden_weight.name(), sequence.states.hidden.value);

  for (Index t = 1; t < layout.steps(); ++t)
    ctx.defer_gradient(hidden_weight, nullptr,
                       {sequence.before(t).hidden.value, layout.at(gates.grad, t)});
  ctx.on_backward([sequence](Backend& backend) { sequence.backward(backend); });
  return sequence.states;
}

}  // namespace onmt
