// A linear-chain CRF's loss and gradient, by the scaled forward-backward algorithm (Rabiner, 1989).
//
// It is written once, for a group of threads that share out the tags: a block on a GPU, and one
// thread on the CPU. `Threads` has each(count, body), sum(count, term), max(count, term), dot(a, b,
// count) and the barrier wait(). A thread always gets the same indices of a count.
#pragma once

#include <cmath>

#include "onmt/tensor/kernels.h"

namespace onmt {

// A path's score is the sum of its tags' scores and of the transitions between them.
struct CrfLoss {
  Floats scores;       // [rows, tags]
  Floats transitions;  // [tags + 2, tags]: from each tag; from the start; and to the end.
  Ids sentences;       // A row table (see tensor.h).
  Ids targets;
  Floats results;  // As in SoftmaxLoss, with kIsCorrect 0. Rows in no sentence are untouched.

  Floats scores_grad;  // Optional; both are accumulated.
  Floats transitions_grad;
  Floats loss_scale;

  // Scratch memory.
  Floats factors;   // [2 * tags + 2, tags]: exp(transitions), then the tags' rows transposed.
  Floats forward;   // Alpha, [rows, tags]: each tag's probability, given the tokens so far.
  Floats backward;  // Beta, [rows, tags]: the weight of the remaining tokens, given the tag.

  ONMT_SHARED Index tags() const { return scores.cols; }
  ONMT_SHARED Index start() const { return tags(); }
  ONMT_SHARED Index end() const { return tags() + 1; }

  // A back end runs three phases: exponentiate for each element of `factors`, run_sentence for each
  // sentence, and add_transitions_grad for each row of `transitions`.
  ONMT_IN_KERNELS void exponentiate(Index row, Index col) const {
    factors(row, col) =
        expf(row <= end() ? transitions(row, col) : transitions(col, row - end() - 1));
  }

  template <class Threads>
  ONMT_IN_KERNELS void run_sentence(const Threads& threads, Index sentence) const {
    const Index length = sequence_length(sentences, sentence);
    for (Index t = 0; t < length; ++t)
      step_forward(threads, sentences(sentence, t), t > 0 ? sentences(sentence, t - 1) : kNoRow,
                   t + 1 == length);
    for (Index t = length - 1; t >= 0 && scores_grad; --t)
      step_backward(threads, sentences(sentence, t),
                    t + 1 < length ? sentences(sentence, t + 1) : kNoRow);
  }

  template <class Threads>
  ONMT_IN_KERNELS void add_transitions_grad(const Threads& threads, Index from) const {
    const float scale = loss_scale ? loss_scale[0] : 1.F;
    float* grads = transitions_grad.row(from);
    const float* own_factors = factors.row(from);
    const auto add = [&](Index row, float probability, bool is_gold) {
      const float* weights = from == end() ? forward.row(row) : backward.row(row);
      const int gold = is_gold ? targets[row] : kNoRow;
      const bool is_end = from == end();
      threads.each(tags(), [&](int to) {
        const float expected = probability * weights[to] * (is_end ? 1.F : own_factors[to]);
        grads[to] += scale * (expected - (to == gold ? 1.F : 0.F));
      });
    };
    for (Index sentence = 0; sentence < sentences.rows; ++sentence) {
      const std::int32_t* rows = sentences.row(sentence);
      const Index length = sequence_length(sentences, sentence);
      if (from >= start() && length > 0) add(rows[from == end() ? length - 1 : 0], 1, true);
      for (Index t = 1; t < length && from < start(); ++t)
        add(rows[t], forward(rows[t - 1], from), targets[rows[t - 1]] == from);
    }
  }

  template <class Threads>
  ONMT_IN_KERNELS void step_forward(const Threads& threads, Index row, Index previous,
                                    bool is_last) const {
    const auto score = [&](Index tag) {
      return scores(row, tag) + (is_last ? transitions(end(), tag) : 0.F);
    };
    const float max_score = threads.max(tags(), score);
    const float normalizer = threads.sum(tags(), [&](Index tag) {
      backward(row, tag) = expf(score(tag) - max_score);
      const float incoming = previous == kNoRow ? factors(start(), tag)
                                                : threads.dot(forward.row(previous),
                                                              factors.row(end() + 1 + tag), tags());
      const float alpha = incoming * backward(row, tag);
      forward(row, tag) = alpha;
      return alpha;
    });
    threads.each(tags(), [&](int tag) {
      forward(row, tag) /= normalizer;
      backward(row, tag) /= normalizer;
    });
    const Index gold = targets[row];
    const float nll = logf(normalizer) + max_score - score(gold) -
                      transitions(previous == kNoRow ? start() : targets[previous], gold);
    threads.each(SoftmaxLoss::kColumns,
                 [&](int col) { results(row, col) = col == SoftmaxLoss::kIsCorrect ? 0.F : nll; });
    threads.wait();
  }

  template <class Threads>
  ONMT_IN_KERNELS void step_backward(const Threads& threads, Index row, Index next) const {
    const float scale = loss_scale ? loss_scale[0] : 1.F;
    threads.each(tags(), [&](int tag) {
      const float outgoing =
          next == kNoRow ? 1.F : threads.dot(factors.row(tag), backward.row(next), tags());
      backward(row, tag) *= outgoing;
      scores_grad(row, tag) +=
          scale * (forward(row, tag) * outgoing - (tag == targets[row] ? 1.F : 0.F));
    });
    threads.wait();
  }

  Work work() const {
    return {(scores_grad ? 6.0 : 2.0) * double(scores.size() * tags()), bytes_of(scores)};
  }
};

}  // namespace onmt
