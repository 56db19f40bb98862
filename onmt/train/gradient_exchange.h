#pragma once

#include "onmt/models/model.h"
#include "onmt/parallel/communicator.h"

namespace onmt {

// Sums an update's gradients over the workers, in the same buckets on all of them: one for each of
// the model's marks, the other dense parameters, and the selected rows of each embedding table.
class GradientExchange {
 public:
  GradientExchange(const Model& model, Communicator& communicator)
      : model_(model), communicator_(communicator) {}

  // Starts on the next bucket, which backward has just finished.
  void release(const Parameter& first);
  // Sends the rest, and `totals`. A worker that had no batch sends zeros.
  void finish(Floats totals);

 private:
  const Model& model_;
  Communicator& communicator_;
  std::size_t released_ = 0;
  const Parameter* end_ = nullptr;
};

}  // namespace onmt
