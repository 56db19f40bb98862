#pragma once

#include <span>
#include <vector>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/softmax_loss.h"

namespace onmt {

// The output layer: logits over the vocabulary in search, and the loss in training.
class Generator {
 public:
  struct Training {
    float label_smoothing = 0;
    float gradient_threshold = 0;  // 0: the gradient is exact.
    Index candidates = 0;          // 0: the softmax is over all words.
    float loss_weight = 1;
    float consistency = 0;
  };

  // What loss() needs of a batch, on the device.
  struct Targets {
    Ids words;
    CandidateWeights candidates;

    Targets slice(Index first, Index count) const {
      return {words.slice(first, count), candidates};
    }
  };

  // With a sampled softmax, `weight` must be a table.
  Generator(ParameterStore& store, const std::string& name, const Parameter& weight,
            const Training& training);

  const Parameter& weight() const { return weight_; }
  const Parameter& bias() const { return bias_; }
  bool has_candidates() const { return training_.candidates > 0; }

  // Samples the next update's candidates, and selects their rows. `needed` ascends.
  void draw_candidates(Backend& backend, std::span<const std::int32_t> needed,
                       std::uint64_t seed) const;

  // Uploads the target words. kNoRow is padding.
  Targets prepare(Context& ctx, std::vector<std::int32_t> words) const;

  // Outside training the softmax always covers the whole vocabulary. `divergences` is as in
  // LossOptions.
  Floats loss(Context& ctx, Var x, const Targets& targets, Ids noise_keys,
              Floats divergences = {}) const;
  Var logits(Context& ctx, Var x) const;
  // The same for inference. On a GPU the rows are aligned, and so may have gaps between them.
  Floats search_logits(Context& ctx, Var x) const;

 private:
  const Parameter& weight_;
  const Parameter& bias_;
  Training training_;
  mutable std::vector<float> log_counts_;  // The CandidateWeights of the current update.
  mutable std::vector<float> shares_;
};

}  // namespace onmt
