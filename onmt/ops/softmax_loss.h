#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

struct LossOptions {
  float label_smoothing = 0;
  Tensor loss_scale;  // Optional: [1, 1], multiplies the gradient.
  // The logits of this many tokens exist at once. 0 chooses by the vocabulary's size.
  Index chunk_rows = 0;
};

// The output layer and its loss, fused: [tokens, vocabulary] is never held whole. Returns
// [tokens, SoftmaxLoss::kColumns]. In training, each chunk goes forward and backward at once, so
// the results are there only after Context::backward().
Tensor softmax_loss(Context& ctx, Var x, const Parameter& weight, const Parameter& bias,
                    Ids targets, const LossOptions& options);

}  // namespace onmt
