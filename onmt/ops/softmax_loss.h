#pragma once

#include <vector>

#include "onmt/autograd/context.h"

namespace onmt {

// For a softmax over the selected rows of a table, which stand for all of its rows.
struct CandidateWeights {
  Floats log_counts;  // [1, candidates]: of the words that each one stands for.
  Floats shares;      // [1, candidates]: those counts, as shares of the vocabulary.
};

// For each of a model's losses, a row of SoftmaxLoss results for each prediction.
using Losses = std::vector<Floats>;

struct LossOptions {
  float label_smoothing = 0;
  // The logits of this many tokens exist at once. 0 chooses by the vocabulary's size.
  Index chunk_rows = 0;
  // Above 0, backward takes a sample of the logits' gradient, which `noise_keys` decides.
  float gradient_threshold = 0;
  Ids noise_keys;
  CandidateWeights candidates;  // Optional. The targets are then places among the candidates.
  float weight = 1;             // Of this loss, in the sum of the model's losses.
};

// The output layer and its loss, fused: [tokens, vocabulary] is never held whole. Returns
// [tokens, SoftmaxLoss::kColumns]. In training, each chunk goes forward and backward at once, so
// the results are there only after Context::backward().
Floats softmax_loss(Context& ctx, Var x, const Parameter& weight, const Parameter& bias,
                    Ids targets, const LossOptions& options);

}  // namespace onmt
