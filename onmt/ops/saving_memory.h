// Gradient checkpointing and truncated backpropagation, for activations that do not fit in memory.
// Both run a function in Context::inner() during backward, so the function must capture by value.
#pragma once

#include <functional>
#include <vector>

#include "onmt/ops/softmax_loss.h"

namespace onmt {

// Keeps only the results of `part`, and runs it again in backward (Chen et al., 2016). The gradient
// is the same. `part` may not change what it reads.
std::vector<Var> recomputed_if(bool is_wanted, Context& ctx,
                               const std::function<std::vector<Var>(Context&)>& part);

// Runs one layer of a stack. The result is shaped like x and replaces x. In inference all layers
// reuse the same temporary memory, which therefore stays in the cache.
Var run_block(Context& ctx, Var x, bool is_recomputed, const std::function<Var(Context&)>& block);

// A range of successive time steps of a batch.
struct Window {
  Layout layout;
  Index first_row;

  template <class Rows>
  Rows of(const Rows& rows) const {
    return rows.slice(first_row, layout.rows());
  }
};

// Returns the losses of one window. On entry `carried` holds the recurrent states that the previous
// window left, if any; on return it holds this window's final states.
using WindowLoss = std::function<Losses(Context&, const Window&, std::vector<Var>& carried)>;

// Truncated backpropagation: each window of `steps` steps goes forward and backward on its own. The
// loss is the same, but no gradient passes from a window to the one before.
Losses truncated_loss(Context& ctx, const Layout& layout, Index steps, Index loss_count,
                      const WindowLoss& loss);

}  // namespace onmt
