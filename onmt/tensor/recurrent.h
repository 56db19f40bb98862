// The kernels of recurrent cells. A row of gates is blocks as wide as the state h:
//
//   lstm        i f g o     c = f * c_before + i * g;  h = o * tanh(c)
//   gru         m r u n     h = (1 - u) * tanh(n + r * m) + u * h_before
//   relu, tanh  a           h = relu(a), or tanh(a)
//
// The product with h_before adds to the first weight_blocks(), and that with the input to the last.
#pragma once

#include "onmt/tensor/kernels.h"
#include "onmt/tensor/layout.h"

namespace onmt {

enum class CellType { lstm, gru, relu, tanh };

ONMT_SHARED constexpr int gate_blocks(CellType type) { return type <= CellType::gru ? 4 : 1; }
ONMT_SHARED constexpr int weight_blocks(CellType type) {
  return type == CellType::gru ? 3 : gate_blocks(type);
}

// One step. Forward activates the gates in place; backward replaces them by their gradient before
// the activation.
struct RnnCell {
  CellType type = CellType::lstm;
  Floats gates;
  Floats previous;  // An LSTM's c_before, or a GRU's h_before. Optional: zeros.
  Floats cell;      // Only an LSTM has one.
  Floats hidden;

  Floats previous_grad;  // Optional; accumulated.
  Floats cell_grad;      // Zeroed before previous_grad is added to, so the two may alias.
  Floats hidden_grad;
  float clip = 0;     // If above 0, clips each element of the state's gradient to this magnitude.
  Floats loss_scale;  // Optional: [1, 1], multiplies the clip.

  ONMT_SHARED float clip_limit() const { return loss_scale ? clip * loss_scale[0] : clip; }

  // For the cells of whole sequences: `count` slots from `slot` on, of the step that starts at
  // `row`. The step before starts at `row_before`, or is kNoRow. If cell_grad has only one step's
  // rows, all steps share those.
  ONMT_SHARED RnnCell at_step(Index row, Index row_before, Index slot, Index count) const {
    const bool is_first = row_before == kNoRow;
    const bool is_lstm = type == CellType::lstm;
    const Index own = cell_grad.rows == cell.rows ? 1 : 0;
    RnnCell step = *this;
    step.gates = gates.slice(row + slot, count);
    step.cell = cell.slice(row + slot, count);
    step.hidden = hidden.slice(row + slot, count);
    step.cell_grad = cell_grad.slice(own * row + slot, count);
    step.hidden_grad = hidden_grad.slice(row + slot, count);
    step.previous = is_first  ? previous.slice(slot, count)
                    : is_lstm ? cell.slice(row_before + slot, count)
                              : hidden.slice(row_before + slot, count);
    step.previous_grad = is_first  ? previous_grad.slice(slot, count)
                         : is_lstm ? cell_grad.slice(own * row_before + slot, count)
                                   : hidden_grad.slice(row_before + slot, count);
    return step;
  }

  ONMT_SHARED RnnCell slice(Index first, Index count) const {
    return at_step(0, kNoRow, first, count);
  }

  ONMT_SHARED Floats recurrent_gates() const {
    return gates.columns(0, weight_blocks(type) * hidden.cols);
  }
  Work work() const { return {0, bytes_of(gates, cell, hidden)}; }
};

// The simpler simple recurrent unit (Kim et al., 2019), along each sequence of a table of rows.
// A row of gates is f and x: c = sigmoid(f) * c_before + (1 - sigmoid(f)) * x, and h = relu(c).
struct Ssru {
  Floats gates;     // [tokens, 2 * size]
  Ids sequences;    // [sequences, longest]
  Floats previous;  // Optional: [sequences, size], the first c_before. It gets no gradient.
  Floats cells;     // [tokens, size]
  Floats hidden;
  Floats hidden_grad;
  Floats gates_grad;  // Accumulated.

  Index count() const { return sequences.rows; }
  Work work() const { return {0, bytes_of(gates, cells, hidden)}; }
};

// A whole recurrent layer. On entry the gates hold the input projection, and the first step's gates
// also hold the recurrent one. Backward adds the recurrent term to the states' gradients.
struct RnnSequence {
  RnnCell cells;
  PackedWeight hidden_weight;      // Packed for the forward or the backward pass.
  const Layout* layout = nullptr;  // In host memory.

  RnnCell step(Index t, Index slot, Index count) const {
    return cells.at_step(layout->offset(t), t > 0 ? layout->offset(t - 1) : kNoRow, slot, count);
  }

  // The recurrent product of step t. It runs before the step's cells, or in backward after them.
  Gemm recurrence(Index t, Index slot, Index count) const {
    const Floats gates = cells.recurrent_gates().slice(layout->row(slot, t), count);
    const Index before = layout->row(slot, t - 1);
    return hidden_weight.is_backward
               ? Gemm{gates, hidden_weight, {}, cells.hidden_grad.slice(before, count), true}
               : Gemm{cells.hidden.slice(before, count), hidden_weight, {}, gates, true};
  }
  Work work() const {
    const Index rows = layout->rows() - layout->slots();
    return {2.0 * double(rows * hidden_weight.source.size()), cells.work().bytes};
  }
};

}  // namespace onmt
