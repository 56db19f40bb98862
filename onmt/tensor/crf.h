// A linear-chain CRF's loss and gradient, by the scaled forward-backward algorithm (Rabiner, 1989).
//
// It is written once, for a group of threads that share out the tags: a block on a GPU, and one
// thread on the CPU. `Threads` has each(count, body), sum(count, term), max(count, term), dot(a, b,
// count) and the barrier wait(). A thread always gets the same indices of a count.
#pragma once

#include <cmath>

#include "onmt/tensor/kernels.h"

namespace onmt {

// A path scores its tags' scores and the transitions between them.
struct CrfLoss {
  Floats scores;       // [rows, tags]
  Floats transitions;  // [tags + 2, tags]: from each tag; from the start; and to the end.
  Ids sentences;       // A table of rows.
  Ids targets;
  Floats results;  // As SoftmaxLoss's, but none is marked correct. Rows in no sentence stay.

  Floats scores_grad;  // Optional; both are accumulated.
  Floats transitions_grad;
  Floats loss_scale;

  // Scratch memory.
  Floats factors;   // [2 * tags + 2, tags]: exp(transitions), then the tags' rows transposed.
  Floats forward;   // Like the scores: each tag's chance, given the tokens so far.
  Floats backward;  // Like the scores: the weight of the tokens from here on, given the tag.

  ONMT_SHARED Index tags() const { return scores.cols; }
  ONMT_SHARED Index start() const { return tags(); }
  ONMT_SHARED Index end() const { return tags() + 1; }

  // The three phases, each for every row of the factors, sentence, and row of the transitions.
  ONMT_IN_KERNELS void exponentiate(Index row, Index col) const {
    factors(row, col) =
        expf(row <= end() ? transitions(row, col) : transitions(col, row - end() - 1));
  }

  template <class Threads>
  ONMT_IN_KERNELS void run_sentence(const Threads& threads, Index sentence) const {
    const Index length = listed_in(sentences, sentence);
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
      const Index length = listed_in(sentences, sentence);
      if (from >= start() && length > 0) add(rows[from == end() ? length - 1 : 0], 1, true);
      for (Index t = 1; t < length && from < start(); ++t)
        add(rows[t], forward(rows[t - 1], from), targets[rows[t - 1]] == from);
    }
  }

  template <class Threads>
  ONMT_IN_KERNELS void step_forward(const Threads& threads, Index row, Index before,
                                    bool is_last) const {
    const auto score = [&](Index tag) {
      return scores(row, tag) + (is_last ? transitions(end(), tag) : 0.F);
    };
    const float largest = threads.max(tags(), score);
    const float total = threads.sum(tags(), [&](Index tag) {
      backward(row, tag) = expf(score(tag) - largest);
      const float arriving =
          before == kNoRow ? factors(start(), tag)
                           : threads.dot(forward.row(before), factors.row(end() + 1 + tag), tags());
      return forward(row, tag) = arriving * backward(row, tag);
    });
    threads.each(tags(), [&](int tag) {
      forward(row, tag) /= total;
      backward(row, tag) /= total;
    });
    const Index gold = targets[row];
    const float surprise = logf(total) + largest - score(gold) -
                           transitions(before == kNoRow ? start() : targets[before], gold);
    threads.each(SoftmaxLoss::kColumns, [&](int col) {
      results(row, col) = col == SoftmaxLoss::kIsCorrect ? 0.F : surprise;
    });
    threads.wait();
  }

  template <class Threads>
  ONMT_IN_KERNELS void step_backward(const Threads& threads, Index row, Index after) const {
    const float scale = loss_scale ? loss_scale[0] : 1.F;
    threads.each(tags(), [&](int tag) {
      const float leaving =
          after == kNoRow ? 1.F : threads.dot(factors.row(tag), backward.row(after), tags());
      backward(row, tag) *= leaving;
      scores_grad(row, tag) +=
          scale * (forward(row, tag) * leaving - (tag == targets[row] ? 1.F : 0.F));
    });
    threads.wait();
  }

  Work work() const {
    return {(scores_grad ? 6.0 : 2.0) * double(scores.size() * tags()), bytes_of(scores)};
  }
};

}  // namespace onmt
