#pragma once

#include "onmt/train/train_step.h"

namespace onmt {

// Thrown by all workers at the same update.
class Diverged : public Error {
 public:
  using Error::Error;
};

// Detects divergence. The optimiser has already skipped any update that was not finite; this class
// logs why, and throws Diverged if the run keeps skipping or its loss explodes.
class NanGuard {
 public:
  NanGuard(const Model& model, TrainStep& train_step, bool explains)
      : model_(model), train_step_(train_step), explains_(explains) {}

  void inspect(const UpdateResult& result, Index update, const GlobalBatch& batches);
  void inspect_validation(double perplexity, bool is_first) const;

  // False if the last update's loss was excessive, so that the weights should not be saved.
  bool has_normal_loss() const { return excessive_in_a_row_ == 0; }
  Index skipped() const { return skipped_; }

 private:
  double excessive_loss() const;

  const Model& model_;
  TrainStep& train_step_;
  bool explains_;
  Index skipped_ = 0;
  Index skipped_in_a_row_ = 0;
  Index excessive_in_a_row_ = 0;
};

}  // namespace onmt
