#pragma once

#include "onmt/tensor/tensor.h"

namespace onmt {

// Sums tensors in a back end's memory over all workers, in place.
class Reducer {
 public:
  virtual ~Reducer() = default;

  // Takes the tensor, which has no gaps, as earlier calls to the back end leave it.
  virtual void start_sum(Floats tensor) = 0;
  // Later calls to the back end see the sums.
  virtual void finish_sums() = 0;
};

}  // namespace onmt
