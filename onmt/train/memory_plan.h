#pragma once

#include "onmt/train/checkpoint/resume.h"
#include "onmt/train/train_step.h"

namespace onmt {

// What a worker will hold on its device, in bytes, found by a dry run of the largest batches.
struct MemoryPlan {
  Index program = 0;    // On the CPU: what is resident already, the data included.
  Index weights = 0;    // Includes the copies packed for matrix products.
  Index optimizer = 0;  // Includes the gradients and the weight average.
  Index batch = 0;
  Index allowed = 0;
  Index batches_split = 0;
  StepLimits limits;

  Index total() const { return program + weights + optimizer + batch; }
  void log(std::string_view device) const;
};

// Splits batches until they fit. If even one pair does not fit, throws and suggests other options.
MemoryPlan plan_memory(const Backend& backend, const Start& start, const Corpora& data,
                       const ProcessGroup::Place& place);

// The size of the weights, moments and average, which splitting batches cannot reduce.
Index min_device_bytes(const Start& start);

}  // namespace onmt
