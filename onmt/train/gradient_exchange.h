#pragma once

#include "onmt/models/model.h"
#include "onmt/parallel/communicator.h"

namespace onmt {

// All-reduces an update's gradients, in the same buckets on every worker. The buckets are: the
// dense parameters from each of Model::marks() on, the remaining dense parameters, and the used
// rows of each embedding table.
class GradientExchange {
 public:
  GradientExchange(const Model& model, Communicator& communicator)
      : model_(model), communicator_(communicator) {}

  // Starts the all-reduce of the bucket that begins at `first`, which backward has just finished.
  void release(const Parameter& first);
  // Reduces the remaining buckets and `totals`, and waits. A worker with no batch sends zeros.
  void finish(Floats totals);

 private:
  const Model& model_;
  Communicator& communicator_;
  std::size_t released_ = 0;
  const Parameter* end_ = nullptr;
};

}  // namespace onmt
