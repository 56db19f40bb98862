#include "onmt/models/score_pairs.h"

namespace onmt {

std::vector<PairScore> score_pairs(Context& ctx, const Model& model,
                                   std::span<const TokenPair> pairs) {
  ctx.reset(Context::Mode::inference);
  const PairBatch batch = model.prepare(ctx, pairs);
  const HostCopy results(ctx.backend(), model.loss(ctx, batch));

  std::vector<PairScore> scores(pairs.size());
  for (Index slot = 0; slot < std::ssize(pairs); ++slot) {
    const Index pair = batch.pair_in_slot[slot];
    PairScore& score = scores[pair];
    score.tokens = model.predictions(pairs[pair]);
    for (Index t = 0; t < score.tokens; ++t) {
      const float* result = results.row(batch.layout().row(slot, t));
      score.log_prob -= result[SoftmaxLoss::kNegativeLogLikelihood];
      score.correct += Index(result[SoftmaxLoss::kIsCorrect]);
    }
  }
  return scores;
}

}  // namespace onmt
