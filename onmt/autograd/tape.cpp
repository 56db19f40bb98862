#include "onmt/autograd/tape.h"

namespace onmt {

void Tape::defer_gradient(const Parameter& weight, const Parameter* bias, WeightGradient::Use use) {
  std::vector<WeightGradient::Use>& uses = uses_[&weight];
  // The first use going forward is the last going backward.
  if (uses.empty())
    push([&uses, &weight, bias](Backend& backend) {
      backend.weight_gradient({.uses = uses,
                               .weight_grad = weight.grad(),
                               .bias_grad = bias != nullptr ? bias->grad() : Tensor{}});
    });
  uses.push_back(use);
}

void Tape::rewind(Backend& backend) {
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) (*step)(backend);
  clear();
}

void Tape::clear() {
  steps_.clear();
  for (auto& [weight, uses] : uses_) uses.clear();
}

}  // namespace onmt
