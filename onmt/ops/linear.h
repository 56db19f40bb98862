#pragma once

#include <optional>

#include <vector>
#include "onmt/ops/dropout.h"

namespace onmt {

// LoRA (Hu et al., 2021) adds B A x to a product. A weight that fuses several projections has an
// adapter for each: their A are stacked in `down`, and each has its own B in `ups`.
struct Adapter {
  const Parameter* down = nullptr;  // Null if there is no adapter.
  std::vector<const Parameter*> ups;
};

// What follows a product: y = dropout(activation(product) * gate), and then residual + y.
struct Epilogue {
  std::optional<Activation::Function> activation;
  Var gate;  // Optional.
  DropoutSite dropout;
  Ids noise_keys;
  Var residual;  // Optional. The result reuses this memory, so no later op may read it.
};

// x * transpose(weight) + bias, and then the epilogue, which is fused with the product if possible.
Var linear(Context& ctx, Var x, const Parameter& weight, const Parameter* bias = nullptr,
           const Epilogue& epilogue = {}, const Adapter& adapter = {});

// out = x * transpose(weight) + bias
void linear_into(Context& ctx, Var out, Var x, const Parameter& weight, const Parameter* bias);

// sum += x * transpose(weight), before anything has read `sum`. An absent x adds nothing.
void add_linear(Context& ctx, Var sum, Var x, const Parameter& weight);

// x * weight, without the transposition.
Var linear_transposed(Context& ctx, Var x, const Parameter& weight);

// Two weights side by side, so that one product serves two inputs that lie side by side.
class JoinedWeights {
 public:
  JoinedWeights(Context& ctx, const Parameter& left, const Parameter& right,
                const Parameter* bias = nullptr);

  // out (+)= x * transpose([left right]) + bias
  void multiply(Context& ctx, Var out, Var x, bool accumulate) const;

 private:
  const Parameter& left_;
  const Parameter& right_;
  const Parameter* bias_;
  Floats joined_;
};

}  // namespace onmt
