#pragma once

#include <span>
#include <vector>

#include "onmt/models/model.h"

namespace onmt {

struct PairScore {
  double log_prob = 0;
  Index tokens = 0;  // Including </s>, if the model predicts one.
  Index correct = 0;
};

// How likely the model finds each target, in the order given. Resets `ctx`.
std::vector<PairScore> score_pairs(Context& ctx, const Model& model,
                                   std::span<const TokenPair> pairs);

}  // namespace onmt
