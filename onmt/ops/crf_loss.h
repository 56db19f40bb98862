#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// The negative log-likelihood of each sentence's tags, spread over its tokens; see CrfLoss. Returns
// a row of results per token. In training the results are ready only after Context::backward().
inline Floats crf_loss(Context& ctx, Var scores, const Parameter& transitions, Ids sentences,
                       Ids targets) {
  const Index tags = scores.cols();
  const CrfLoss args{.scores = scores.value,
                     .transitions = transitions.value(),
                     .sentences = sentences,
                     .targets = targets,
                     .results = ctx.scratch(scores.rows(), SoftmaxLoss::kColumns),
                     .scores_grad = scores.grad,
                     .transitions_grad = ctx.gradient_of(transitions),
                     .loss_scale = ctx.loss_scale,
                     .factors = ctx.scratch(2 * tags + 2, tags),
                     .forward = ctx.scratch(scores.rows(), tags),
                     .backward = ctx.scratch(scores.rows(), tags)};
  clear(ctx.backend(), args.results);
  ctx.run_loss([args](Backend& backend) { backend.crf_loss(args); });
  return args.results;
}

}  // namespace onmt
