#include "tests/support/plain_backend.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <numeric>
#include <utility>
#include <vector>

#include "onmt/base/machine.h"
#include "onmt/tensor/formulas.h"
#include "tests/support/plain_kernels.h"
#include "tests/support/textbook_optimizers.h"

namespace onmt::testing {
namespace {

using plain::for_elements;
using plain::log_softmax;
using plain::row_of;
using plain::sum_over;

class PlainBackend final : public Backend {
 public:
  std::string description() const override { return "plain loops"; }

  Index free_bytes() const override { return available_memory(); }
  void* allocate(Index bytes) override { return ::operator new(bytes); }
  void release(void* memory, Index /*bytes*/) noexcept override { ::operator delete(memory); }
  void clear(void* memory, Index bytes) override {
    std::fill_n(static_cast<char*>(memory), bytes, 0);
  }
  void upload(void* memory, const void* host, Index bytes) override {
    download(memory, host, bytes);
  }
  void download(void* host, const void* memory, Index bytes) override {
    if (bytes > 0) std::memcpy(host, memory, bytes);
  }

  Index packed_bytes(const PackedWeight& /*weight*/) const override { return 0; }
  void pack(const PackedWeight& /*weight*/) override {}

  void gemm(const Gemm& g) override {
    const Floats w = g.weight.source;
    for_elements(g.out.rows, g.out.cols, [&](Index r, Index c) {
      g.out(r, c) = (g.accumulate ? g.out(r, c) : 0) + (g.bias ? g.bias(0, c) : 0) +
                    sum_over(g.a.cols, [&](Index k) {
                      return double(g.a(r, k)) * (g.weight.is_backward ? w(k, c) : w(c, k));
                    });
      if (g.applies_relu) g.out(r, c) = std::max(g.out(r, c), 0.F);
    });
  }

  void weight_gradient(const WeightGradient& g) override {
    for (const WeightGradient::Use& use : g.uses) {
      for_elements(g.weight_grad.rows, g.weight_grad.cols, [&](Index out, Index in) {
        g.weight_grad(out, in) += sum_over(use.input.rows, [&](Index r) {
          return double(use.output_grad(r, out)) * use.input(r, in);
        });
      });
      if (g.bias_grad) sum_rows({use.output_grad, g.bias_grad});
    }
  }

  void move_rows(const MoveRows& m) override {
    for_elements(m.count(), m.to.cols, [&](Index r, Index c) {
      const Index from = m.from_rows ? m.from_rows[r] : r;
      const Index to = m.to_rows ? m.to_rows[r] : r;
      if (to != kNoRow)
        m.to(to, c) =
            (m.accumulate ? m.to(to, c) : 0) + (from == kNoRow ? 0 : m.scale * m.from(from, c));
    });
  }

  void sum_groups(const SumGroups& s) override {
    for_elements(s.to_rows.rows, s.to.cols, [&](Index g, Index c) {
      for (Index i = s.starts[g]; i < s.starts[g + 1] && s.to_rows[g] != kNoRow; ++i)
        s.to(s.to_rows[g], c) += s.from(s.order[i], c);
    });
  }

  void sum_rows(const SumRows& s) override {
    for (Index c = 0; c < s.total.cols; ++c)
      s.total(0, c) += sum_over(s.from.rows, [&](Index r) { return s.from(r, c); });
  }

  void sum_squares(const SumSquares& s) override {
    double sum = 0;
    for_elements(s.from.rows, s.from.cols,
                 [&](Index r, Index c) { sum += std::pow(s.from(r, c), 2); });
    s.total[0] += sum;
  }

  void blend(const Blend& b) override {
    for_elements(b.to.rows, b.to.cols, [&](Index r, Index c) {
      b.to(r, c) = std::lerp(b.to(r, c), b.from(r, c), b.share);
    });
  }

  void multiply(const Multiply& m) override {
    for_elements(m.to.rows, m.to.cols, [&](Index r, Index c) {
      m.to(r, c) = (m.accumulate ? m.to(r, c) : 0) + double(m.a(r, c)) * m.b(r, c);
    });
  }

  void dropout(const Dropout& d) override {
    for_elements(d.to.rows, d.to.cols, [&](Index r, Index c) {
      d.to(r, c) = (d.accumulate ? d.to(r, c) : 0) +
                   (formulas::dropout_keeps(d, r, c) ? d.from(r, c) / (1 - d.rate) : 0);
    });
  }

  void activate(const Activation& a) override { plain::activate(a); }
  void activate_backward(const Activation& a) override { plain::activate_backward(a); }
  void rnn_cell(const RnnCell& c) override { plain::rnn_cell(c); }
  void rnn_cell_backward(const RnnCell& c) override { plain::rnn_cell_backward(c); }
  void layer_norm(const LayerNorm& n) override { plain::layer_norm(n); }
  void layer_norm_backward(const LayerNorm& n) override { plain::layer_norm_backward(n); }
  void rotate(const Rotation& r) override { plain::rotate(r); }
  void head_attention(const MultiHeadAttention& a) override { plain::head_attention(a, false); }
  void head_attention_backward(const MultiHeadAttention& a) override {
    plain::head_attention(a, true);
  }
  void crf_loss(const CrfLoss& c) override { plain::crf_loss(c); }

  void ssru(const Ssru& s) override {
    for_elements(s.count(), s.cells.cols, [&](Index sequence, Index c) {
      double cell = s.previous ? s.previous(sequence, c) : 0;
      for (Index t = 0; t < sequence_length(s.sequences, sequence); ++t) {
        const Index r = s.sequences(sequence, t);
        const double forget = 1 / (1 + std::exp(-s.gates(r, c)));
        s.cells(r, c) = cell = forget * cell + (1 - forget) * s.gates(r, s.cells.cols + c);
        s.hidden(r, c) = std::max(cell, 0.0);
      }
    });
  }

  void ssru_backward(const Ssru& s) override {
    for_elements(s.count(), s.cells.cols, [&](Index sequence, Index c) {
      double grad = 0;
      for (Index t = sequence_length(s.sequences, sequence) - 1; t >= 0; --t) {
        const Index r = s.sequences(sequence, t), x = s.cells.cols + c;
        const double first = s.previous ? s.previous(sequence, c) : 0;
        const double before = t > 0 ? s.cells(s.sequences(sequence, t - 1), c) : first;
        const double forget = 1 / (1 + std::exp(-s.gates(r, c)));
        grad += s.cells(r, c) > 0 ? s.hidden_grad(r, c) : 0;
        s.gates_grad(r, c) += grad * (before - s.gates(r, x)) * forget * (1 - forget);
        s.gates_grad(r, x) += grad * (1 - forget);
        grad *= forget;
      }
    });
  }

  void arc_scores(const ArcScores& a) override {
    for (Index s = 0; s < a.count(); ++s)
      for_elements(sequence_length(a.sentences, s), a.scores.cols, [&](Index i, Index j) {
        const Index row = a.sentences(s, i), head = a.sentences(s, j);
        a.scores(row, j) =
            head == kNoRow ? ArcScores::kMasked : sum_over(a.heads.cols, [&](Index c) {
              return double(a.dependents(row, c)) * a.heads(head, c);
            });
      });
  }

  void arc_scores_backward(const ArcScores& a) override {
    for (Index s = 0; s < a.count(); ++s) {
      const Index length = sequence_length(a.sentences, s);
      for_elements(length, length, [&](Index i, Index j) {
        const Index row = a.sentences(s, i), head = a.sentences(s, j);
        for (Index c = 0; c < a.heads.cols; ++c) {
          a.dependents_grad(row, c) += a.scores_grad(row, j) * a.heads(head, c);
          a.heads_grad(head, c) += a.scores_grad(row, j) * a.dependents(row, c);
        }
      });
    }
  }

  void attention(const Attention& a) override {
    for (Index r = 0; r < a.query.rows; ++r) {
      const Index first = a.spans(a.sentences[r], 0);
      const Index length = a.spans(a.sentences[r], 1);
      std::vector<double> scores(length);
      for_elements(length, a.query.cols, [&](Index s, Index c) {
        const double q = a.query(r, c), k = a.keys(first + s, c);
        scores[s] += a.score_vector ? a.score_vector(0, c) * std::tanh(q + k) : q * k;
      });
      scores = log_softmax(scores);
      for (Index s = 0; s < a.weights.cols; ++s)
        a.weights(r, s) = s < length ? std::exp(scores[s]) : 0;
      for (Index c = 0; c < a.context.cols; ++c)
        a.context(r, c) =
            sum_over(length, [&](Index s) { return a.weights(r, s) * a.values(first + s, c); });
    }
  }

  void attention_backward(const AttentionBackward& b) override {
    const Attention& a = b.forward;
    for (Index r = 0; r < a.query.rows; ++r) {
      const Index first = a.spans(a.sentences[r], 0);
      const Index length = a.spans(a.sentences[r], 1);
      std::vector<double> weight_grads(length);
      for_elements(length, a.query.cols, [&](Index s, Index c) {
        weight_grads[s] += b.context_grad(r, c) * a.values(first + s, c);
        b.values_grad(first + s, c) += b.context_grad(r, c) * a.weights(r, s);
      });
      const double mean =
          sum_over(length, [&](Index s) { return a.weights(r, s) * weight_grads[s]; });
      for (Index s = 0; s < length; ++s) a.weights(r, s) *= weight_grads[s] - mean;

      if (a.score_vector) std::fill_n(b.score_vector_grads.row(r), a.query.cols, 0.F);
      for_elements(length, a.query.cols, [&](Index s, Index c) {
        const double q = a.query(r, c), k = a.keys(first + s, c), t = std::tanh(q + k);
        const double slope = a.score_vector ? a.score_vector(0, c) * (1 - t * t) : 0;
        b.query_grad(r, c) += a.weights(r, s) * (a.score_vector ? slope : k);
        b.keys_grad(first + s, c) += a.weights(r, s) * (a.score_vector ? slope : q);
        if (a.score_vector) b.score_vector_grads(r, c) += a.weights(r, s) * t;
      });
    }
  }

  void softmax_loss(const SoftmaxLoss& l) override {
    for (Index r = 0; r < l.logits.rows; ++r) {
      const std::vector<double> log_probs = log_softmax(row_of(l.logits, r));
      const Index target = l.targets[r];
      std::fill_n(l.results.row(r), SoftmaxLoss::kColumns, 0.F);
      std::fill_n(l.logits.row(r), l.logits.cols, 0.F);
      if (target == kNoRow) continue;
      l.results(r, SoftmaxLoss::kLoss) = sum_over(l.logits.cols, [&](Index c) {
        const double share = l.shares ? l.shares(0, c) : 1 / double(l.logits.cols);
        const double wanted = (c == target ? 1 - l.smoothing : 0) + l.smoothing * share;
        l.logits(r, c) =
            (std::exp(log_probs[c]) - wanted) * l.weight * (l.loss_scale ? l.loss_scale[0] : 1);
        return -l.weight * wanted * log_probs[c];
      });
      l.results(r, SoftmaxLoss::kNegativeLogLikelihood) = -log_probs[target];
      l.results(r, SoftmaxLoss::kIsCorrect) = log_probs[target] == std::ranges::max(log_probs);
    }
  }

  void twin_loss(const TwinLoss& t) override {
    const SoftmaxLoss& l = t.loss;
    std::vector<std::vector<double>> logs(l.logits.rows);
    for (Index r = 0; r < l.logits.rows; ++r) logs[r] = log_softmax(row_of(l.logits, r));
    softmax_loss(l);
    for (Index r = 0; r < l.logits.rows; ++r) {
      std::fill_n(t.divergences.row(r), SoftmaxLoss::kColumns, 0.F);
      if (l.targets[r] == kNoRow) continue;
      const std::vector<double>&own = logs[r], &other = logs[r ^ 1];
      const auto divergence = [&](const auto& p, const auto& q) {
        return sum_over(l.logits.cols, [&](Index c) { return std::exp(p[c]) * (p[c] - q[c]); });
      };
      const double forward = divergence(own, other);
      t.divergences(r, SoftmaxLoss::kLoss) =
          l.weight * t.consistency * (forward + divergence(other, own)) / 2;
      for (Index c = 0; c < l.logits.cols; ++c)
        l.logits(r, c) +=
            l.gradient_scale() * t.consistency *
            (std::exp(own[c]) * (own[c] - other[c] - forward + 1) - std::exp(other[c]));
      l.results(r, SoftmaxLoss::kNegativeLogLikelihood) /= 2;
      l.results(r, SoftmaxLoss::kIsCorrect) /= 2;
    }
  }

  void sampled_loss(const SampledLoss& s) override {
    if (!s.has_gradient) softmax_loss(s.loss);
    for_elements(s.input.rows, s.weight.rows, [&](Index r, Index word) {
      const float g =
          formulas::sampled(s.loss.logits(r, word), formulas::sampling_threshold(s),
                            formulas::random_24_bits(formulas::sampling_seed(s, r), word));
      s.bias_grad(0, word) += g;
      for (Index c = 0; c < s.input.cols; ++c) {
        s.input_grad(r, c) += g * s.weight(word, c);
        s.weight_grad(word, c) += g * s.input(r, c);
      }
    });
  }

  void top_k(const TopK& t) override {
    for (Index r = 0; r < t.logits.rows; ++r) {
      const std::vector<double> log_probs = log_softmax(row_of(t.logits, r));
      if (t.log_sum_exp) t.log_sum_exp[r] = t.logits(r, 0) - log_probs[0];
      std::vector<std::int32_t> ids(t.logits.cols);
      std::iota(ids.begin(), ids.end(), 0);
      for (Index i = 0; i < t.banned.rows; ++i) std::erase(ids, t.banned[i]);
      std::ranges::stable_sort(ids, std::greater(), [&](Index id) { return log_probs[id]; });
      ids.resize(t.ids.cols, kNoRow);
      for (Index k = 0; k < t.ids.cols; ++k) {
        t.ids(r, k) = ids[k];
        t.log_probs(r, k) =
            ids[k] == kNoRow ? -std::numeric_limits<double>::infinity() : log_probs[ids[k]];
      }
    }
  }

  void update(const Update& u) override {
    const UpdateSettings& s = u.settings;
    const double scale = s.gradient_scale / (u.loss_scale ? u.loss_scale[0] : 1);
    std::vector<double> gradient(u.values.size());
    for_elements(u.gradient.rows, u.values.cols, [&](Index r, Index c) {
      const Index row = u.gradient_rows ? u.gradient_rows[r] : r;
      gradient[row * u.values.cols + c] = scale * std::exchange(u.gradient(r, c), 0);
    });
    const double norm = scale * std::sqrt(u.squared_norm[0]);
    if (!std::isfinite(norm)) return;
    std::vector<bool> is_visited(u.values.rows, !u.gradient_rows || !s.is_lazy);
    for (Index r = 0; r < u.gradient_rows.rows; ++r) is_visited[u.gradient_rows[r]] = true;
    const double clipping = s.max_norm > 0 ? std::min(1.0, s.max_norm / norm) : 1;
    for_elements(u.values.rows, u.values.cols, [&](Index r, Index c) {
      float unused = 0;
      if (is_visited[r])
        textbook_step(s, clipping * gradient[r * u.values.cols + c], u.values(r, c),
                      u.mean ? u.mean(r, c) : unused, u.variance ? u.variance(r, c) : unused);
    });
  }

  void adapt_loss_scale(const AdaptLossScale& a) override { formulas::adapt_loss_scale(a); }
};

}  // namespace

std::unique_ptr<Backend> make_plain_backend() { return std::make_unique<PlainBackend>(); }

}  // namespace onmt::testing
