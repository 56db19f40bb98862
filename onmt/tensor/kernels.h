// The arguments of the kernels, and what each computes. Any matrix may have no rows. The kernels of
// one kind of model are in recurrent.h, transformer.h and crf.h.
#pragma once

#include <cmath>
#include <span>

#include "onmt/tensor/tensor.h"

namespace onmt {

// A kernel's minimum cost: the arithmetic of its products, and each operand's bytes once.
// Each struct of arguments has work(), and backward_work() too if its backward kernel does more.
struct Work {
  double operations = 0;
  double bytes = 0;
};

template <class... Matrices>
double bytes_of(Matrices... matrices) {
  return 4.0 * ((matrices ? matrices.size() : 0) + ...);
}

// A weight as the right-hand side of a product, in whatever form its back end multiplies fastest.
struct PackedWeight {
  Floats source;             // [out, in]
  bool is_backward = false;  // x * source, not x * transpose(source).
  void* packed = nullptr;
  bool is_int8 = false;  // On the CPU: `packed` is an Int8Weight, and the source only a shape.
  bool multiplies_gradients = is_backward;  // Its products may then be unbiased estimates.

  Index depth() const { return is_backward ? source.rows : source.cols; }
  Index width() const { return is_backward ? source.cols : source.rows; }
  Work work() const { return {0, 2 * bytes_of(source)}; }
};

// out (+)= a * weight + bias. A row's result does not depend on the other rows on the CPU.
struct Gemm {
  Floats a;  // [rows, depth]
  PackedWeight weight;
  Floats bias;  // Optional: [1, width]
  Floats out;   // [rows, width]
  bool accumulate = false;
  bool applies_relu = false;  // ReLU comes last.

  Work work(double bytes_per_weight = 4) const {
    const auto weights = double(weight.source.size());
    return {2 * weights * double(a.rows), weights * bytes_per_weight + bytes_of(a, out)};
  }
};

// Over all uses: weight_grad += transpose(output_grad) * input; bias_grad += output_grad's rows.
struct WeightGradient {
  struct Use {
    Floats input;        // [rows, in]
    Floats output_grad;  // [rows, out]
  };
  std::span<const Use> uses;  // In host memory.
  Floats weight_grad;         // [out, in]
  Floats bias_grad;           // Optional: [1, out]

  Work work() const {
    Work total{0, bytes_of(weight_grad)};
    for (const Use& use : uses) {
      total.operations += 2.0 * double(weight_grad.size() * use.input.rows);
      total.bytes += bytes_of(use.input, use.output_grad);
    }
    return total;
  }
};

// to[to_rows[r]] (+)= scale * from[from_rows[r]]: copy, add, gather or scatter. Without a list, row
// r is meant. kNoRow reads as zeros and is never written; no other row repeats in to_rows. Without
// lists, `from` may be `to` itself.
struct MoveRows {
  Floats from;
  Ids from_rows;
  Floats to;
  Ids to_rows;
  bool accumulate = false;
  float scale = 1;
  bool rounds_to_bf16 = false;  // On the CPU, in a plain copy: each float of `to` holds two bf16.

  ONMT_SHARED Index count() const { return to_rows ? to_rows.rows : to.rows; }
  Work work() const { return {0, 8.0 * double(count() * to.cols)}; }
};

// A scatter whose destinations repeat, ordered so that it needs no atomics. For each group g:
// to[to_rows[g]] += from[order[i]] for starts[g] <= i < starts[g + 1].
struct SumGroups {
  Floats from;
  Ids order;
  Ids starts;   // [groups + 1]
  Ids to_rows;  // [groups]; kNoRow for a group that is only padding.
  Floats to;

  Work work() const { return {0, 4.0 * double((order.rows + to_rows.rows) * to.cols)}; }
};

// total += the sum of the rows, in order.
struct SumRows {
  Floats from;
  Floats total;  // [1, cols]

  Work work() const { return {0, bytes_of(from)}; }
};

// total += the sum of all squares, in a fixed order.
struct SumSquares {
  Floats from;
  Floats total;  // [1, 1]

  Work work() const { return {0, bytes_of(from)}; }
};

// to = (1 - share) * to + share * from.
struct Blend {
  Floats from;
  Floats to;
  float share = 1;

  Index count() const { return to.rows; }
  Work work() const { return {0, bytes_of(from, to)}; }
};

// to (+)= a * b, element by element.
struct Multiply {
  Floats a;
  Floats b;
  Floats to;
  bool accumulate = false;

  Index count() const { return to.rows; }
  Work work() const { return {0, bytes_of(a, b, to)}; }
};

// to (+)= from / (1 - rate), or 0 where formulas::dropout_keeps is false. Backward is the same.
struct Dropout {
  Floats from;
  Floats to;
  Ids keys;                // [rows]: a random seed for each token in this update.
  std::uint32_t site = 0;  // Identifies this dropout among those of the model.
  float rate = 0;
  bool accumulate = false;

  Index count() const { return to.rows; }
  Work work() const { return {0, bytes_of(from, to)}; }
};

// Forward: output = function(input). Backward, in place: grads *= the function's derivative.
struct Activation {
  enum class Function { tanh, relu, gelu, silu, gelu_tanh };

  Function function = Function::tanh;
  Floats input;
  Floats output;
  Floats grads;

  // The derivatives of tanh and ReLU follow from the output, which may then overwrite the input.
  ONMT_SHARED bool works_in_place() const { return function <= Function::relu; }
  Index count() const { return input.rows; }
  Work work() const { return {0, bytes_of(input) * (input.data == output.data ? 1 : 2)}; }
};

// Row r attends to the rows of keys and values that spans[sentences[r]] names. A score is
// query . key, or score_vector . tanh(query + key) if there is a score vector.
struct Attention {
  Floats query;         // [rows, size]
  Floats keys;          // [source tokens, size]
  Floats values;        // [source tokens, size]
  Floats score_vector;  // Optional: [1, size]
  Ids sentences;        // [rows]
  Ids spans;            // [sentences, 2]: the first row, and the length, which may be 0.
  Floats weights;       // [rows, longest source]; zero past a sentence's end.
  Floats context;       // [rows, size]: the context vector.

  Index count() const { return query.rows; }
  Work work() const {
    return {4.0 * double(weights.size() * query.cols), bytes_of(query, context, values)};
  }
};

// Replaces forward.weights by the scores' gradient. No two rows may share a sentence.
struct AttentionBackward {
  Attention forward;
  Floats context_grad;
  Floats query_grad;  // Accumulated, as are the next two.
  Floats keys_grad;   // May be values_grad itself.
  Floats values_grad;
  Floats score_vector_grads;  // Optional: [rows, size], one term per row; overwritten.

  Index count() const { return forward.count(); }
  Work work() const { return {2 * forward.work().operations, 2 * forward.work().bytes}; }
};

// Cross-entropy against (1 - smoothing) * one_hot(target) + smoothing * shares.
struct SoftmaxLoss {
  enum Column { kLoss, kNegativeLogLikelihood, kIsCorrect, kColumns };

  Floats logits;   // [rows, vocabulary]; destroyed, or replaced by the loss's gradient.
  Ids targets;     // kNoRow gives zeros.
  Floats results;  // [rows, kColumns]
  float smoothing = 0;
  bool wants_gradient = false;
  Floats loss_scale;  // Optional: [1, 1], multiplies the gradient.
  Floats shares;      // The smoothing distribution, [1, vocabulary]. Optional: uniform.
  float weight = 1;   // Multiplies the column kLoss and the gradient.

  ONMT_SHARED float gradient_scale() const { return loss_scale ? weight * loss_scale[0] : weight; }
  Index count() const { return logits.rows; }
  Work work() const { return {0, bytes_of(logits)}; }
};

// Rows 2i and 2i + 1 predict the same token, under different dropout. Each gets SoftmaxLoss and its
// gradient, and `consistency` times the mean of KL(p, q) and KL(q, p) between the two (R-Drop;
// Liang et al., 2021). The columns other than kLoss are halved, so that a token counts once.
struct TwinLoss {
  SoftmaxLoss loss;
  float consistency = 0;
  Floats divergences;  // [rows, SoftmaxLoss::kColumns]: kLoss is that term, times loss.weight.

  // Of one row's logits. `mean` is under the smoothing distribution, and `sum` of exp(logit - max).
  struct Row {
    float max;
    float mean;
    float gold;
    float sum = 0;
  };

  ONMT_SHARED void write_results(Index row, const Row& logits, float both_divergences) const {
    const float log_sum = logf(logits.sum) + logits.max;
    loss.results(row, loss.kLoss) =
        loss.weight * (log_sum - (1 - loss.smoothing) * logits.gold - loss.smoothing * logits.mean);
    loss.results(row, loss.kNegativeLogLikelihood) = (log_sum - logits.gold) / 2;
    loss.results(row, loss.kIsCorrect) = logits.gold == logits.max ? 0.5F : 0.F;
    divergences(row, loss.kLoss) = loss.weight * consistency * both_divergences / 2;
  }
  Index count() const { return loss.logits.rows / 2; }
  Work work() const { return loss.work(); }
};

// SoftmaxLoss, and the backward pass of logits = input * transpose(weight) + bias from an unbiased
// sample of their gradient (formulas::sampled). The logits are destroyed; the gradients accumulate.
struct SampledLoss {
  SoftmaxLoss loss;
  Ids keys;  // [rows]: a random seed for each token in this update.
  float threshold = 0;
  Floats input;   // [rows, size]
  Floats weight;  // [vocabulary, size]
  Floats input_grad;
  Floats weight_grad;
  Floats bias_grad;           // [1, vocabulary]
  bool has_gradient = false;  // Another kernel has replaced the logits, so SoftmaxLoss is skipped.

  Work work() const { return {0, bytes_of(loss.logits, input, input_grad)}; }
};

// Each row's largest log-probabilities, best first; of equal ones the lowest id comes first.
// Banned ids count in the softmax but are not returned. Missing entries are kNoRow and -infinity.
struct TopK {
  Floats logits;  // [rows, vocabulary]; destroyed.
  Ids banned;
  Floats log_probs;    // [rows, k]
  Ids ids;             // [rows, k]
  Floats log_sum_exp;  // Optional: [rows, 1], the softmax's log-normaliser.

  Work work() const { return {0, bytes_of(logits)}; }
};

// An optimiser's number. Each file in optimizers/ names one.
enum class UpdateRule {};

struct UpdateSettings {
  UpdateRule rule{};
  float rate = 0;
  float gradient_scale = 1;  // Applied before clipping.
  float max_norm = 0;        // 0: no clipping.
  float beta1 = 0;
  float beta2 = 0;
  float epsilon = 0;
  float correction1 = 1;  // 1 / (1 - beta1^updates)
  float correction2 = 1;
  float weight_decay = 0;
  bool is_lazy = false;  // A row without a gradient keeps its values and its moments.
  // Muon updates a matrix in two stages, and orthogonalises the first one's result between them.
  enum class Stage { whole, momentum, step } stage = Stage::whole;
};

// Clips, steps, and clears the gradient. If squared_norm is not finite, it only clears.
struct Update {
  UpdateSettings settings;
  Floats squared_norm;  // [1, 1], over all parameters.
  Floats loss_scale;    // Optional: [1, 1], divides the gradient.
  Floats values;
  Floats gradient;
  Ids gradient_rows;  // Optional, ascending: the rows of values that the gradient's rows are for.
  Floats mean;        // The moments that the rule keeps, shaped like values.
  Floats variance;

  ONMT_SHARED bool visits_every_row() const { return !gradient_rows || !settings.is_lazy; }
  ONMT_SHARED Index count() const { return visits_every_row() ? values.rows : gradient.rows; }
  Work work() const {
    const double arrays = 2 + (mean ? 1 : 0) + (variance ? 1 : 0);
    return {0, 4 * arrays * double(count() * values.cols)};
  }
};

// Dynamic loss scaling: halves the scale after an overflow, and doubles it after a long stable run.
struct AdaptLossScale {
  Floats squared_norm;  // [1, 1]
  Floats state;         // [1, 2]: the scale, and the updates since it changed.

  Work work() const { return {0, bytes_of(state)}; }
};

}  // namespace onmt
