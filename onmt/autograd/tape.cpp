#include "onmt/autograd/tape.h"

namespace onmt {

void Tape::defer_gradient(const Parameter& weight, const Parameter* bias, WeightGradient::Use use) {
  std::vector<WeightGradient::Use>& uses = uses_[&weight];
  // The first use going forward is the last going backward.
  if (uses.empty())
    push([&uses, &weight, bias](Backend& backend) {
      const Floats bias_grad = bias != nullptr ? bias->grad() : Floats{};
      if (!weight.is_frozen()) return backend.weight_gradient({uses, weight.grad(), bias_grad});
      for (const WeightGradient::Use& use : uses)
        if (bias_grad) backend.sum_rows({use.output_grad, bias_grad});
    });
  uses.push_back(use);
}

void Tape::backward(Backend& backend) {
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) (*step)(backend);
  clear();
}

void Tape::clear() {
  steps_.clear();
  for (auto& [weight, uses] : uses_) uses.clear();
}

}  // namespace onmt
