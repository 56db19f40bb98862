#pragma once

#include <string>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/linear.h"

namespace onmt {

struct LinearSpec {
  bool has_bias = true;

  bool operator==(const LinearSpec&) const = default;
};

// y = W x + b
class Linear {
 public:
  Linear(ParameterStore& store, const std::string& name, Index outputs, Index inputs,
         const LinearSpec& spec)
      : weight_(store.weight(name + ".weight", outputs, inputs)),
        bias_(spec.has_bias ? &store.bias(name + ".bias", outputs) : nullptr) {}

  const Parameter& weight() const { return weight_; }
  Var operator()(Context& ctx, Var x, const Epilogue& epilogue = {}) const {
    return linear(ctx, x, weight_, bias_, epilogue);
  }

 private:
  const Parameter& weight_;
  const Parameter* bias_;
};

}  // namespace onmt
