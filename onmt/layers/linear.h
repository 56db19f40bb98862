#pragma once

#include <string>

#include <cmath>
#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/linear.h"

namespace onmt {

struct LinearSpec {
  bool has_bias = true;
  Index lora_rank = 0;

  bool operator==(const LinearSpec&) const = default;
};

// y = W x + b, plus B A x with LoRA.
class Linear {
 public:
  // The layer fuses `parts` projections of equal size, such as queries, keys and values.
  Linear(ParameterStore& store, const std::string& name, Index outputs, Index inputs,
         const LinearSpec& spec, Index parts = 1)
      : weight_(store.weight(name + ".weight", outputs, inputs)),
        bias_(spec.has_bias ? &store.bias(name + ".bias", outputs) : nullptr) {
    if (spec.lora_rank == 0) return;
    adapter_.down = &store.adapter(name + ".lora_a", parts * spec.lora_rank, inputs);
    adapter_.down->suggest_range(1 / std::sqrt(float(inputs)));
    for (Index i = 0; i < parts; ++i) {
      const std::string up = fmt::format("{}.lora_b{}", name, i);
      adapter_.ups.push_back(&store.adapter(up, outputs / parts, spec.lora_rank));
      adapter_.ups.back()->suggest_range(0);  // So that a new adapter changes nothing.
    }
  }

  const Parameter& weight() const { return weight_; }
  Var operator()(Context& ctx, Var x, const Epilogue& epilogue = {}) const {
    return linear(ctx, x, weight_, bias_, epilogue, adapter_);
  }

 private:
  const Parameter& weight_;
  const Parameter* bias_;
  Adapter adapter_;
};

}  // namespace onmt
