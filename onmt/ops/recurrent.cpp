#include "onmt/ops/recurrent.h"

namespace onmt {
namespace {

RnnCell make_cells(Context& ctx, const Recurrence& recurrence, Var gates, const RnnState& before,
                   Index cell_grad_rows) {
  require(!gates.grad || gates.grad.data == gates.value.data, "gates must be overwritable");
  const bool is_lstm = recurrence.type == CellType::lstm;
  const Index size = recurrence.weight->cols();
  const Var previous = is_lstm ? before.cell : before.hidden;
  const Var hidden = ctx.make(gates.rows(), size);
  return {.type = recurrence.type,
          .gates = gates.value,
          .previous = previous.value,
          .cell = is_lstm ? ctx.scratch(gates.rows(), size) : Floats{},
          .hidden = hidden.value,
          .previous_grad = previous.grad,
          .cell_grad = is_lstm ? ctx.make_gradient(cell_grad_rows, size) : Floats{},
          .hidden_grad = hidden.grad,
          .clip = recurrence.gradient_clip,
          .loss_scale = ctx.loss_scale};
}

RnnState state_of(const RnnCell& c) {
  return {{c.hidden, c.hidden_grad},
          {c.cell, c.cell_grad.rows == c.cell.rows ? c.cell_grad : Floats{}}};
}

struct Sequence {
  RnnCell cells;
  const Parameter* weight;
  Layout layout;
  Dropout dropout;
  Var dropped;  // With dropout: the masked previous hidden state of each row.

  // The rows of h that go into step t.
  Floats before(Floats rows, Index t) const {
    return rows.slice(layout.offset(t - 1), layout.width(t));
  }

  void drop(Backend& backend, Index t, Floats from, Floats to, bool accumulate) const {
    backend.dropout({from, to, layout.at(dropout.keys, t), dropout.site, dropout.rate, accumulate});
  }

  void forward(Backend& backend) const {
    const RnnSequence whole{cells, weight->packed(backend), &layout};
    if (!dropped && backend.rnn_sequence(whole)) return;
    for (Index t = 0; t < layout.steps(); ++t) {
      if (t > 0) {
        Gemm product = whole.recurrence(t, 0, layout.width(t));
        if (dropped) {
          product.a = layout.at(dropped.value, t);
          drop(backend, t, before(cells.hidden, t), product.a, false);
        }
        backend.gemm(product);
      }
      backend.rnn_cell(whole.step(t, 0, layout.width(t)));
    }
  }

  void backward(Backend& backend) const {
    const RnnSequence whole{cells, weight->packed_for_backward(backend), &layout};
    if (!dropped && backend.rnn_sequence_backward(whole)) return;
    for (Index t = layout.steps() - 1; t >= 0; --t) {
      backend.rnn_cell_backward(whole.step(t, 0, layout.width(t)));
      if (t == 0) return;
      Gemm product = whole.recurrence(t, 0, layout.width(t));
      if (dropped) product.out = layout.at(dropped.grad, t);
      backend.gemm(product);
      if (dropped) drop(backend, t, product.out, before(cells.hidden_grad, t), true);
    }
  }

  // While no sequence ends, successive steps read successive rows, so one product covers them.
  void defer_gradient(Context& ctx) const {
    for (Index first = 1, t = 1; t < layout.steps(); ++t) {
      if (t + 1 < layout.steps() && layout.width(t) == layout.width(t - 1)) continue;
      const Index row = layout.offset(first);
      const Index rows = layout.offset(t + 1) - row;
      ctx.defer_gradient(*weight, nullptr,
                         {dropped ? dropped.value.floats().slice(row, rows)
                                  : cells.hidden.slice(layout.offset(first - 1), rows),
                          cells.recurrent_gates().slice(row, rows)});
      first = t + 1;
    }
  }
};

void add_recurrence(Context& ctx, const Recurrence& recurrence, Var gates, Var hidden, Ids keys,
                    const UniqueRows& unique_rows = {}) {
  if (hidden)
    add_linear(ctx, gates.columns(0, recurrence.weight->rows()),
               recurrence.dropout(ctx, hidden, keys), *recurrence.weight, unique_rows);
}

}  // namespace

RnnState rnn_cell(Context& ctx, const Recurrence& recurrence, Var gates, const RnnState& before,
                  Ids noise_keys, const UniqueRows& equal_states) {
  add_recurrence(ctx, recurrence, gates, before.hidden, noise_keys, equal_states);
  const RnnCell cells = make_cells(ctx, recurrence, gates, before, gates.rows());
  ctx.backend().rnn_cell(cells);
  ctx.on_backward([cells](Backend& backend) { backend.rnn_cell_backward(cells); });
  return state_of(cells);
}

Var rnn_cell_into(Context& ctx, CellType type, float gradient_clip, Var gates, Var previous_cell,
                  const CellOutputs& outputs) {
  const auto& [hidden, dropped, dropout, noise_keys] = outputs;
  const Var cell = type == CellType::lstm ? ctx.make(hidden.rows(), hidden.cols()) : Var{};
  const CellWithCopy args{
      {.type = type,
       .gates = gates.value,
       .previous = previous_cell.value,
       .cell = cell.value,
       .hidden = hidden.value,
       .previous_grad = previous_cell.grad,
       .cell_grad = cell.grad,
       .hidden_grad = hidden.grad,
       .clip = gradient_clip},
      {.to = dropped.value, .keys = noise_keys, .site = dropout.site(), .rate = dropout.rate(ctx)},
      dropped.grad};
  ctx.backend().cell_with_copy(args);
  ctx.on_backward([args](Backend& backend) { backend.cell_with_copy_backward(args); });
  return cell;
}

RnnState rnn_sequence(Context& ctx, const Recurrence& recurrence, Var gates, const Layout& layout,
                      const SequenceOptions& options) {
  RnnState initial = options.initial.slice(0, layout.slots());
  initial.hidden.grad = initial.cell.grad = {};
  add_recurrence(ctx, recurrence, layout.at(gates, 0), initial.hidden,
                 layout.at(options.noise_keys, 0));

  const float rate = recurrence.dropout.rate(ctx);
  const Sequence sequence{
      .cells = make_cells(ctx, recurrence, gates, initial,
                          options.reads_cells ? layout.rows() : layout.slots()),
      .weight = recurrence.weight,
      .layout = layout,
      .dropout = {.keys = options.noise_keys, .site = recurrence.dropout.site(), .rate = rate},
      .dropped = rate > 0 ? ctx.make(layout.rows(), recurrence.weight->cols()) : Var{}};
  sequence.forward(ctx.backend());
  ctx.observe(recurrence.weight->name(), sequence.cells.hidden);
  sequence.defer_gradient(ctx);
  ctx.on_backward([sequence](Backend& backend) { sequence.backward(backend); });
  return state_of(sequence.cells);
}

}  // namespace onmt
