// The ops that only Transformers use.
#pragma once

#include "onmt/ops/dropout.h"

namespace onmt {

Var layer_norm(Context& ctx, Var x, const Parameter& gain, const Parameter& bias);

// In place, before anything has read x. See Rotation.
void rotate(Context& ctx, Var x, Tensor sin_cos, Ids steps);

struct HeadOptions {
  Index heads;
  Ids query_rows;  // Tables, as in MultiHeadAttention. Queries that are not listed give zeros.
  Ids key_rows;
  bool is_causal = false;
  DropoutSite dropout;
  Ids noise_keys;
  Tensor mean_weights;  // Optional: filled.
};

// keys_and_values: [rows, 2 * size]
Var attend_with_heads(Context& ctx, Var queries, Var keys_and_values, const HeadOptions& options);

}  // namespace onmt
