// The Transformer's kernels. Each takes its gradients only in backward, and accumulates them.
#pragma once

#include <algorithm>

#include "onmt/tensor/formulas.h"

namespace onmt {

// Layer normalisation of each row: output = gain * (input - mean) / sqrt(variance + epsilon) +
// bias. RMSNorm (Zhang and Sennrich, 2019) takes the mean to be 0.
struct LayerNorm {
  Floats input;
  Floats gain;  // [1, cols]
  Floats bias;  // Optional, and then so is its gradient.
  Floats output;
  Floats statistics;  // [rows, 2]: the mean, and 1 / the deviation.
  float epsilon = 0;
  bool is_rms = false;

  Floats output_grad;
  Floats input_grad;
  Floats gain_grad;
  Floats bias_grad;

  Index count() const { return input.rows; }
  Work work() const { return {0, 2 * bytes_of(input)}; }
  Work backward_work() const { return {0, 3 * bytes_of(input)}; }
};

// Rotary positions (Su et al., 2021), in place. Each head's pairs of columns rotate by their
// angles.
struct Rotation {
  Floats values;
  Floats sin_cos;  // [steps, head size]: each angle's sine and cosine.
  Ids steps;       // [rows]
  bool is_inverse = false;

  ONMT_SHARED float direction() const { return is_inverse ? -1.F : 1.F; }
  ONMT_SHARED static void rotate(float* pair, const float* sin_cos, float direction) {
    const float x = pair[0], y = pair[1], sine = direction * sin_cos[0], cosine = sin_cos[1];
    pair[0] = x * cosine - y * sine;
    pair[1] = x * sine + y * cosine;
  }
  Index count() const { return values.rows; }
  Work work() const { return {0, bytes_of(values)}; }
};

// A parser's score of each word of a sentence as the head of each other: dependent . head. Columns
// past the sentence's end get kMasked. Rows in no sentence are untouched.
struct ArcScores {
  static constexpr float kMasked = -1e9F;

  Floats dependents;  // [tokens, size]
  Floats heads;
  Ids sentences;  // A row table.
  Floats scores;  // [tokens, sentences.cols]
  Floats scores_grad;
  Floats dependents_grad;
  Floats heads_grad;

  Index count() const { return sentences.rows; }
  Work work() const {
    return {2.0 * double(scores.size() * heads.cols), bytes_of(dependents, heads, scores)};
  }
};

// Scaled dot-product attention, each head on its own columns. A group, usually a sentence, is a
// line of two row tables (see tensor.h): its query_rows attend to its key_rows. The weights are
// never stored, so backward recomputes them; there no key may be in two groups. Rows in no group
// are untouched.
struct MultiHeadAttention {
  Floats queries;
  Floats keys;
  Floats values;
  Ids query_rows;  // [groups, max queries]
  Ids key_rows;    // [>= groups, max keys]. A causal group has no fewer keys than queries.
  Index heads = 1;
  bool is_causal = false;  // The last query sees all keys, and each earlier one a key fewer.
  Floats output;           // Shaped like the queries.
  Floats log_sum_exp;      // [query rows, heads]: of each softmax. In inference, only scratch.
  Floats mean_weights;     // Optional, in inference: [query rows, max keys], over heads.

  Ids noise_keys;  // These three are for dropping weights, as in Dropout.
  std::uint32_t site = 0;
  float rate = 0;

  Floats output_grad;
  Floats queries_grad;
  Floats keys_grad;
  Floats values_grad;

  float score_scale = 0;  // Multiplies query . key. 0 stands for 1 / sqrt(head size).
  // Optional, in self-attention: [2 * reach + 1, heads]. Row reach + d is added to the score of a
  // key that stands d positions after its query. Farther keys take the first or the last row.
  Floats score_bias;
  Floats score_bias_grads;  // [groups, score_bias.size()]: one term per group.
  bool has_bf16_memory =
      false;  // On the CPU, in inference: each float of keys and values is two bf16.

  ONMT_SHARED Index head_size() const { return queries.cols / heads; }
  ONMT_SHARED float scale() const {
    return score_scale > 0 ? score_scale : 1 / sqrtf(float(head_size()));
  }
  ONMT_SHARED Floats part(Floats all, Index head) const {
    return all.columns(head * head_size(), head_size());
  }
  // A query's position in its sequence. The keys are the whole sequence, and the queries its end.
  ONMT_SHARED static Index position(Index query, Index query_count, Index key_count) {
    return key_count - query_count + query;
  }
  ONMT_SHARED Index bias_row(Index query_position, Index key) const {
    const Index row = score_bias.rows / 2 + key - query_position;
    return row < 0 ? 0 : row < score_bias.rows ? row : score_bias.rows - 1;
  }
  // The number of keys that a query attends to.
  ONMT_SHARED Index visible(Index query, Index query_count, Index key_count) const {
    return is_causal ? position(query, query_count, key_count) + 1 : key_count;
  }

  ONMT_SHARED std::uint32_t dropout_seed(Index row, Index head) const {
    return formulas::mix(std::uint32_t(noise_keys[row]) ^
                         formulas::mix(site + std::uint32_t(head)));
  }
  ONMT_SHARED float dropout_factor(Index row, Index head, Index key) const {
    if (rate == 0) return 1;
    const std::int32_t bits = formulas::random_24_bits(dropout_seed(row, head), key);
    return bits >= formulas::dropout_threshold(rate) ? 1 / (1 - rate) : 0.F;
  }
  Work work() const {
    const Index keys_read = std::min(keys.rows, query_rows.rows * key_rows.cols);
    return {4 * double(queries.size() * key_rows.cols),
            bytes_of(queries, output) + 8.0 * double(keys_read * keys.cols)};
  }
  Work backward_work() const { return {2 * work().operations, 2 * work().bytes}; }
};

}  // namespace onmt
