// Two ways to train when the activations do not fit. Both run their work in Context::inner(), and
// keep the function for backward, so it must capture the batch by value.
#pragma once

#include <functional>
#include <vector>

#include "onmt/ops/recurrent.h"

namespace onmt {

// Keeps only the results of `part`, and runs it again in backward (Chen et al., 2016). The gradient
// is the same. `part` may not change what it reads.
std::vector<Var> recomputed_if(bool is_wanted, Context& ctx,
                               const std::function<std::vector<Var>(Context&)>& part);

// Some successive steps of a batch.
struct Piece {
  Layout layout;
  Index first_row;

  template <class Rows>
  Rows of(const Rows& rows) const {
    return rows.slice(first_row, layout.rows());
  }
};

// Takes the states that the last piece left, if any, and leaves its own. Returns a loss's results.
using PieceLoss = std::function<Tensor(Context&, const Piece&, std::vector<RnnState>& states)>;

// Truncated backpropagation: each piece of `steps` steps goes forward and backward on its own. The
// loss is the same, and no gradient passes from a piece to the one before.
Tensor truncated_loss(Context& ctx, const Layout& layout, Index steps, const PieceLoss& loss);

}  // namespace onmt
