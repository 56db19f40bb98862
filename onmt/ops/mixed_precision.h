// The ops of a GPU's bf16 layers. The residual stream stays fp32, and all that lies between a norm
// and the next sum with that stream is bf16. The plain ops come here for a bf16 input.
#pragma once

#include "onmt/ops/linear.h"
#include "onmt/ops/softmax_loss.h"

namespace onmt::mixed {

inline bool is_bf16(Var x) { return x.value.type == DType::bfloat16; }
// Whether the mode and the tensor allow as_bf16().
bool can_round(const Context& ctx, Var x);
// The result shares x's gradient.
Var as_bf16(Context& ctx, Var x);

// The result is bf16, or with a residual fp32.
Var linear(Context& ctx, Var x, const Parameter& weight, const Parameter* bias,
           const Epilogue& epilogue, const Adapter& adapter);
// For inference. `out` may be fp32.
void linear_into(Context& ctx, Tensor out, Var x, const Parameter& weight, const Parameter& bias);

// `args` has the input and the parameters. With `keeps_fp32`, the result is fp32 with a bf16 copy.
Var layer_norm(Context& ctx, LayerNorm args, const Parameter& gain, const Parameter* bias,
               bool keeps_fp32);

Floats softmax_loss(Context& ctx, Var x, const Parameter& weight, const Parameter& bias,
                    Ids targets, const LossOptions& options);

}  // namespace onmt::mixed
