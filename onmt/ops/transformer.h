// The ops that only Transformers use.
#pragma once

#include "onmt/ops/dropout.h"

namespace onmt {

// The last two are for a GPU's bf16 layers.
enum class NormOutput { fp32, bf16, fp32_and_bf16 };

// Layer normalisation or RMSNorm; see the LayerNorm kernel. The bias is optional.
Var layer_norm(Context& ctx, Var x, const Parameter& gain, const Parameter* bias, float epsilon,
               bool is_rms = false, NormOutput output = NormOutput::fp32);

// Applies rotary positions in place, before any op has read x. See the Rotation kernel.
void rotate(Context& ctx, Var x, Floats sin_cos, Ids steps);

struct HeadOptions {
  Index heads;
  Ids query_rows;  // Each sequence's rows, as in MultiHeadAttention. Unlisted queries give zeros.
  Ids key_rows;
  bool is_causal = false;
  DropoutSite dropout;
  Ids noise_keys;
  Floats mean_weights;  // Optional: receives the mean of the heads' weights.
  float score_scale = 0;
  Var score_bias;   // Optional.
  Tensor appended;  // Optional, in bf16; as in TiledAttention.
};

// Multi-head attention. queries: [rows, size]; keys_and_values: [rows, 2 * size]
Var attend_with_heads(Context& ctx, Var queries, Var keys_and_values, const HeadOptions& options);

// Runs an SSRU along each of the `sequences`, a table of rows. In search, `previous` has the cells
// of the last step, if there was one, and `cells` receives this step's.
Var ssru(Context& ctx, Var gates, Ids sequences, Floats previous = {}, Floats cells = {});

}  // namespace onmt
