#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "onmt/autograd/parameter.h"

namespace onmt {

// The steps of the backward pass, in the order that the forward pass recorded them.
class Tape {
 public:
  void push(std::function<void(Backend&)> step) { steps_.push_back(std::move(step)); }

  // A weight's gradient waits until backward has passed all its uses, and is then one large
  // product instead of a small one per time step. Both tensors must last until then.
  void defer_gradient(const Parameter& weight, const Parameter* bias, WeightGradient::Use use);

  // Runs the steps in reverse order, and clears the tape.
  void backward(Backend& backend);
  void clear();

 private:
  std::vector<std::function<void(Backend&)>> steps_;
  std::unordered_map<const Parameter*, std::vector<WeightGradient::Use>> uses_;
};

}  // namespace onmt
