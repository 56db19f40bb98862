// Two ways to train when the activations do not fit. Both run their work in Context::inner(), and
// keep the function for backward, so it must capture the batch by value.
#pragma once

#include <functional>
#include <vector>

#include "onmt/ops/softmax_loss.h"

namespace onmt {

// Keeps only the results of `part`, and runs it again in backward (Chen et al., 2016). The gradient
// is the same. `part` may not change what it reads.
std::vector<Var> recomputed_if(bool is_wanted, Context& ctx,
                               const std::function<std::vector<Var>(Context&)>& part);

// Runs one of a stack's layers, whose result is shaped like x and replaces it. In inference all
// layers reuse one piece of memory, which therefore stays in the cache.
Var run_block(Context& ctx, Var x, bool is_recomputed, const std::function<Var(Context&)>& block);

// Some successive steps of a batch.
struct Piece {
  Layout layout;
  Index first_row;

  template <class Rows>
  Rows of(const Rows& rows) const {
    return rows.slice(first_row, layout.rows());
  }
};

// Returns the results of a piece's losses. `carried` holds the recurrent states that the piece
// before left, or nothing, and receives those of this piece.
using PieceLoss = std::function<Losses(Context&, const Piece&, std::vector<Var>& carried)>;

// Truncated backpropagation: each piece of `steps` steps goes forward and backward on its own. The
// loss is the same, and no gradient passes from a piece to the one before.
Losses truncated_loss(Context& ctx, const Layout& layout, Index steps, Index loss_count,
                      const PieceLoss& loss);

}  // namespace onmt
