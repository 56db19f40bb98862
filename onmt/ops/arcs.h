// The ops of a graph-based dependency parser.
#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// [tokens, longest sentence]; see ArcScores.
inline Var arc_scores(Context& ctx, Var dependents, Var heads, Ids sentences) {
  const Var scores = ctx.make_overwritten(heads.rows(), sentences.cols);
  if (ctx.backend().mode().wants_padding()) clear(ctx.backend(), scores.value.floats());
  const ArcScores args{dependents.value, heads.value,     sentences, scores.value,
                       scores.grad,      dependents.grad, heads.grad};
  ctx.backend().arc_scores(args);
  ctx.on_backward([args](Backend& backend) { backend.arc_scores_backward(args); });
  return scores;
}

// The cross-entropy of each word's head, given as a position. The scores are used up. In training
// the results are ready only after Context::backward().
inline Floats arc_loss(Context& ctx, Var scores, Ids heads) {
  const SoftmaxLoss args{.logits = scores.value,
                         .targets = heads,
                         .results = ctx.scratch(scores.rows(), SoftmaxLoss::kColumns),
                         .wants_gradient = ctx.is_training(),
                         .loss_scale = ctx.loss_scale};
  ctx.run_loss([args](Backend& backend) { backend.softmax_loss(args); });
  return args.results;
}

}  // namespace onmt
