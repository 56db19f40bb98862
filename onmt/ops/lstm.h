// Both ops take gates from Context::make_overwritten: one buffer holds the projected input, then
// the activations, then their gradient.
#pragma once

#include "onmt/autograd/context.h"
#include "onmt/tensor/layout.h"

namespace onmt {

// Absent before the first step, where it stands for zeros.
struct LstmState {
  Var hidden;
  Var cell;

  LstmState slice(Index first, Index count) const {
    return {hidden.slice(first, count), cell.slice(first, count)};
  }
};

// gates: [rows, 4 * hidden], complete but for their activation.
LstmState lstm_cell(Context& ctx, Var gates, Var previous_cell);

// The states after every token, starting from zeros. gates: [tokens, 4 * hidden], the input's
// share.
LstmState lstm_sequence(Context& ctx, Var gates, const Parameter& hidden_weight,
                        const Layout& layout);

}  // namespace onmt
