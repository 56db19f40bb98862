#pragma once

#include "onmt/parallel/communicator.h"
#include "onmt/train/stop_request.h"

namespace onmt {

// Finds, from the speed so far, the last update with which a run still ends within its time limit.
// The schedule then reaches zero there, and the model is not cut off at a high learning rate.
class TimeFit {
 public:
  // Counts from now. `translates` is whether the run ends by translating the validation set.
  TimeFit(const StopRequest& clock, double valid_tokens, bool translates)
      : clock_(clock), valid_tokens_(valid_tokens), translates_(translates) {}

  void add_update(Index target_tokens);
  // True after the same updates on all workers.
  bool is_due() const { return updates_ % kUpdatesBetweenFits == 0; }
  // The updates that still fit in the limit. All workers must call it, and all get rank 0's answer.
  Index updates_left(Communicator& communicator) const;

 private:
  static constexpr Index kUpdatesBetweenFits = 10;

  const StopRequest& clock_;
  Stopwatch training_;
  double valid_tokens_;
  bool translates_;
  Index updates_ = 0;
  Index tokens_ = 0;
};

}  // namespace onmt
