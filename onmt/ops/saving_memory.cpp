#include "onmt/ops/saving_memory.h"

#include <algorithm>

namespace onmt {
namespace {

// `kept` has room for the first piece's, which are the most.
void keep_states(Context& ctx, const std::vector<RnnState>& states, std::vector<RnnState>& kept) {
  const auto keep = [&](Var state, Var& copy) {
    if (!state) return;
    if (!copy) copy.value = ctx.scratch(state.rows(), state.cols());
    ctx.backend().move_rows({.from = state.value, .to = copy.value.slice(0, state.rows())});
  };
  kept.resize(states.size());
  for (std::size_t i = 0; i < states.size(); ++i) {
    keep(states[i].hidden, kept[i].hidden);
    keep(states[i].cell, kept[i].cell);
  }
}

}  // namespace

std::vector<Var> recomputed_if(bool is_wanted, Context& ctx,
                               const std::function<std::vector<Var>(Context&)>& part) {
  if (!is_wanted || !ctx.is_training()) return part(ctx);
  std::vector<Var> kept;
  for (const Var& result : part(ctx.inner())) {
    kept.push_back(result ? ctx.make(result.rows(), result.cols()) : Var{});
    if (result) ctx.backend().move_rows({.from = result.value, .to = kept.back().value});
  }
  ctx.on_backward([&ctx, part, kept](Backend&) {
    Context& inner = ctx.inner();
    const std::vector<Var> again = part(inner);
    inner.on_backward([&](Backend& backend) {
      for (std::size_t i = 0; i < kept.size(); ++i)
        if (kept[i])
          backend.move_rows({.from = kept[i].grad, .to = again[i].grad, .accumulate = true});
    });
    inner.backward();
  });
  return kept;
}

Tensor truncated_loss(Context& ctx, const Layout& layout, Index steps, const PieceLoss& loss) {
  const Tensor results = ctx.scratch(layout.rows(), SoftmaxLoss::kColumns);
  ctx.run_loss([=, &ctx](Backend& backend) {
    std::vector<RnnState> kept;
    for (Index t = 0; t < layout.steps(); t += steps) {
      const Piece piece{layout.piece(t, std::min(steps, layout.steps() - t)), layout.offset(t)};
      Context& inner = ctx.inner();
      std::vector<RnnState> states = kept;
      const Tensor own = loss(inner, piece, states);
      inner.backward();
      backend.move_rows({.from = own, .to = piece.of(results)});
      keep_states(ctx, states, kept);
    }
  });
  return results;
}

}  // namespace onmt
