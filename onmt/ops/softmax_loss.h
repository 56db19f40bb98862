#pragma once

#include <vector>

#include "onmt/autograd/context.h"

namespace onmt {

// Corrections for a sampled softmax, in which each candidate word represents several words.
struct CandidateWeights {
  Floats log_counts;  // [1, candidates]: log of the number of words represented.
  Floats shares;      // [1, candidates]: that number divided by the vocabulary's size.
};

// For each of a model's losses, a row of SoftmaxLoss results for each prediction.
using Losses = std::vector<Floats>;

struct LossOptions {
  float label_smoothing = 0;
  // The logits of this many tokens exist at once. 0 chooses by the vocabulary's size.
  Index chunk_rows = 0;
  // Above 0, logit gradients below this size are sampled, with `noise_keys` as the seeds.
  float gradient_threshold = 0;
  Ids noise_keys;
  CandidateWeights candidates;  // Optional. The targets are then indices of candidates.
  float weight = 1;             // This loss's factor in the sum of the model's losses.
  // Optional. With `divergences`, the rows are those of a TwinLoss, and each counts half.
  float consistency = 0;
  Floats divergences;

  Index chunks_for(const Context& ctx, Index rows, Index words) const;
};

// The output layer and its loss, fused: [tokens, vocabulary] is never held whole. Returns
// [tokens, SoftmaxLoss::kColumns]. In training, each chunk goes forward and backward at once, so
// the results are there only after Context::backward().
Floats softmax_loss(Context& ctx, Var x, const Parameter& weight, const Parameter& bias,
                    Ids targets, const LossOptions& options);

}  // namespace onmt
