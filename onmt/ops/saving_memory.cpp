#include "onmt/ops/saving_memory.h"

#include <algorithm>

namespace onmt {
namespace {

// Copies states out of the inner context. The first window has the most rows, and sizes `kept`.
void keep_states(Context& ctx, const std::vector<Var>& states, std::vector<Var>& kept) {
  kept.resize(states.size());
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Var& state = states[i];
    if (!state) continue;
    if (!kept[i]) kept[i].value = ctx.scratch(state.rows(), state.cols());
    ctx.backend().move_rows({.from = state.value, .to = kept[i].value.slice(0, state.rows())});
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

Var run_block(Context& ctx, Var x, bool is_recomputed, const std::function<Var(Context&)>& block) {
  if (ctx.is_training())
    return recomputed_if(is_recomputed, ctx,
                         [block](Context& own) { return std::vector{block(own)}; })[0];
  const Var output = block(ctx.inner());
  if (output.value.data != x.value.data)
    ctx.backend().move_rows({.from = output.value, .to = x.value});
  return {x.value};
}

Losses truncated_loss(Context& ctx, const Layout& layout, Index steps, Index loss_count,
                      const WindowLoss& loss) {
  Losses results(ctx.is_training() ? loss_count : 1);
  for (Floats& rows : results) rows = ctx.scratch(layout.rows(), SoftmaxLoss::kColumns);
  ctx.run_loss([=, &ctx](Backend& backend) {
    std::vector<Var> kept;
    for (Index t = 0; t < layout.steps(); t += steps) {
      const Window window{layout.piece(t, std::min(steps, layout.steps() - t)), layout.offset(t)};
      Context& inner = ctx.inner();
      std::vector<Var> states = kept;
      const Losses own = loss(inner, window, states);
      inner.backward();
      for (std::size_t i = 0; i < results.size(); ++i)
        backend.move_rows({.from = own[i], .to = window.of(results[i])});
      keep_states(ctx, states, kept);
    }
  });
  return results;
}

}  // namespace onmt
