#pragma once

#include <map>
#include <memory>

#include "onmt/models/model.h"

namespace onmt {

// Runs training steps, and with -cuda_graphs records and replays one graph per batch shape. A step
// is a few hundred small kernels, whose launches would take longer than their work.
class StepCache {
 public:
  explicit StepCache(const ParameterStore& store) : store_(store), backend_(store.backend()) {}

  // For batches of one shape, `step` must always make the same calls on the same addresses.
  void run(const PairBatch& batch, FunctionRef<void()> step);

 private:
  using Shape = std::pair<std::vector<Index>, Index>;

  const ParameterStore& store_;
  Backend& backend_;
  std::map<Shape, std::unique_ptr<Recording>> recordings_;  // Null for a shape seen once.
  Index recorded_ = 0;
};

}  // namespace onmt
