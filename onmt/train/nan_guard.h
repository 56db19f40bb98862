#pragma once

#include "onmt/train/train_step.h"

namespace onmt {

// Thrown by all workers at the same update.
class Diverged : public Error {
 public:
  using Error::Error;
};

// The optimiser has already skipped any update that was not finite. This explains each skip, and
// stops a run that keeps skipping or whose loss has run away.
class NanGuard {
 public:
  NanGuard(const Model& model, TrainStep& train_step, bool explains)
      : model_(model), train_step_(train_step), explains_(explains) {}

  void inspect(const UpdateResult& result, Index update, const Round& round);
  void inspect_validation(double perplexity, bool is_first) const;

  // Whether the last update was in order, so that its weights are worth saving.
  bool is_calm() const { return wild_in_a_row_ == 0; }
  Index skipped() const { return skipped_; }

 private:
  double wild_loss() const;
  void explain(Index update, const Round& round) const;

  const Model& model_;
  TrainStep& train_step_;
  bool explains_;
  Index skipped_ = 0;
  Index skipped_in_a_row_ = 0;
  Index wild_in_a_row_ = 0;
};

}  // namespace onmt
