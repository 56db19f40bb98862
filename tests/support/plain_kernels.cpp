#include "tests/support/plain_kernels.h"

#include <complex>
#include <numbers>
#include <utility>

namespace onmt::testing::plain {
namespace {

using Function = Activation::Function;

double value_of(Function function, double x) {
  if (function == Function::tanh) return std::tanh(x);
  if (function == Function::relu) return std::max(x, 0.0);
  if (function == Function::gelu_tanh)
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  return x * (function == Function::gelu ? std::erfc(-x / std::numbers::sqrt2) / 2 : sigmoid(x));
}

std::vector<Index> rows_of(Ids table, Index sequence) {
  std::vector<Index> rows(table.row(sequence), table.row(sequence) + table.cols);
  std::erase(rows, kNoRow);
  return rows;
}

template <class Term>
double log_sum_exp(Index count, Term term) {
  std::vector<double> terms(count);
  for (Index i = 0; i < count; ++i) terms[i] = term(i);
  return terms[0] - log_softmax(terms)[0];
}

void attend_with_head(const MultiHeadAttention& a, Index group, Index head, Index row,
                      Index position, const std::vector<Index>& keys, bool is_backward) {
  const Index size = a.queries.cols / a.heads, first = head * size, count = std::ssize(keys);
  const auto dot = [&](Floats left, Floats right, Index key) {
    return sum_over(
        size, [&](Index c) { return double(left(row, first + c)) * right(keys[key], first + c); });
  };
  const double scale = a.score_scale > 0 ? a.score_scale : 1 / std::sqrt(size);
  const Index reach = a.score_bias.rows / 2;
  const auto bias_row = [&](Index key) {
    return reach + std::clamp(key - position, -reach, reach);
  };
  const auto score = [&](Index key) {
    return scale * dot(a.queries, a.keys, key) +
           (a.score_bias ? a.score_bias(bias_row(key), head) : 0);
  };
  const double log_total = log_sum_exp(count, score);
  std::vector<double> probabilities(count), weights(count);
  for (Index k = 0; k < count; ++k) {
    probabilities[k] = std::exp(score(k) - log_total);
    weights[k] = probabilities[k] * a.dropout_factor(row, head, k);
  }

  if (!is_backward) {
    a.log_sum_exp(row, head) = log_total;
    for (Index c = first; c < first + size; ++c)
      a.output(row, c) =
          sum_over(count, [&](Index k) { return weights[k] * a.values(keys[k], c); });
    for (Index k = 0; k < a.mean_weights.cols; ++k)
      a.mean_weights(row, k) =
          (head > 0 ? a.mean_weights(row, k) : 0) + (k < count ? probabilities[k] / a.heads : 0);
    return;
  }
  const auto share = [&](Index k) { return weights[k] * dot(a.output_grad, a.values, k); };
  const double mean = sum_over(count, share);
  for (Index k = 0; k < count; ++k) {
    const double score_grad = (share(k) - probabilities[k] * mean) * scale;
    if (a.score_bias) a.score_bias_grads(group, bias_row(k) * a.heads + head) += score_grad / scale;
    for (Index c = first; c < first + size; ++c) {
      a.queries_grad(row, c) += score_grad * a.keys(keys[k], c);
      a.keys_grad(keys[k], c) += score_grad * a.queries(row, c);
      a.values_grad(keys[k], c) += weights[k] * a.output_grad(row, c);
    }
  }
}

// In logarithms, and without scaling.
void crf_sentence(const CrfLoss& c, const std::vector<Index>& rows) {
  const Index tags = c.scores.cols, last = std::ssize(rows) - 1;
  const auto own = [&](Index t, Index tag) {
    return double(c.scores(rows[t], tag)) + (t == last ? c.transitions(tags + 1, tag) : 0);
  };
  std::vector before(rows.size(), std::vector<double>(tags)), after = before;
  for_elements(last + 1, tags, [&](Index t, Index tag) {
    const auto arriving = [&](Index from) {
      return before[t - 1][from] + c.transitions(from, tag);
    };
    before[t][tag] =
        own(t, tag) + (t == 0 ? c.transitions(tags, tag) : log_sum_exp(tags, arriving));
    const Index u = last - t;
    const auto leaving = [&](Index to) {
      return c.transitions(tag, to) + own(u + 1, to) + after[u + 1][to];
    };
    after[u][tag] = t == 0 ? 0 : log_sum_exp(tags, leaving);
  });
  const auto total = [&](Index t) {
    return t < 0 ? 0 : log_sum_exp(tags, [&](Index tag) { return before[t][tag]; });
  };

  const double scale = c.loss_scale ? c.loss_scale[0] : 1, all = total(last);
  for (Index t = 0; t <= last; ++t) {
    const Index gold = c.targets[rows[t]], gold_before = t == 0 ? tags : c.targets[rows[t - 1]];
    float* results = c.results.row(rows[t]);
    results[SoftmaxLoss::kLoss] = results[SoftmaxLoss::kNegativeLogLikelihood] =
        total(t) - total(t - 1) - own(t, gold) - c.transitions(gold_before, gold);
    results[SoftmaxLoss::kIsCorrect] = 0;
    for (Index tag = 0; tag < tags && c.scores_grad; ++tag) {
      const double grad = scale * (std::exp(before[t][tag] + after[t][tag] - all) - (tag == gold));
      c.scores_grad(rows[t], tag) += grad;
      if (t == 0) c.transitions_grad(tags, tag) += grad;
      if (t == last) c.transitions_grad(tags + 1, tag) += grad;
      for (Index from = 0; from < tags && t > 0; ++from) {
        const double both =
            before[t - 1][from] + c.transitions(from, tag) + own(t, tag) + after[t][tag];
        c.transitions_grad(from, tag) +=
            scale * (std::exp(both - all) - (from == gold_before && tag == gold));
      }
    }
  }
}

}  // namespace

void activate(const Activation& a) {
  for_elements(a.input.rows, a.input.cols,
               [&](Index r, Index c) { a.output(r, c) = value_of(a.function, a.input(r, c)); });
}

void activate_backward(const Activation& a) {
  for_elements(a.input.rows, a.input.cols, [&](Index r, Index c) {
    const double x = a.input(r, c), y = a.output(r, c);
    a.grads(r, c) *= a.function == Function::tanh ? 1 - y * y
                     : a.function == Function::relu
                         ? y > 0
                         : (value_of(a.function, x + 1e-5) - value_of(a.function, x - 1e-5)) / 2e-5;
  });
}

void rnn_cell(const RnnCell& l) {
  const Index n = l.hidden.cols;
  for_elements(l.hidden.rows, n, [&](Index r, Index c) {
    float* z = &l.gates(r, c);
    const double previous = l.previous ? l.previous(r, c) : 0;
    if (l.type == CellType::lstm) {
      for (const Index gate : {0, 1, 3}) z[gate * n] = sigmoid(z[gate * n]);
      z[2 * n] = std::tanh(z[2 * n]);
      l.cell(r, c) = z[0] * z[2 * n] + z[n] * previous;
      l.hidden(r, c) = z[3 * n] * std::tanh(l.cell(r, c));
    } else if (l.type == CellType::gru) {
      for (const Index gate : {1, 2}) z[gate * n] = sigmoid(z[gate * n]);
      z[3 * n] = std::tanh(z[3 * n] + z[n] * z[0]);
      l.hidden(r, c) = (1 - z[2 * n]) * z[3 * n] + z[2 * n] * previous;
    } else {
      l.hidden(r, c) = value_of(l.type == CellType::relu ? Function::relu : Function::tanh, z[0]);
    }
  });
}

void rnn_cell_backward(const RnnCell& l) {
  const Index n = l.hidden.cols;
  const double limit = l.clip > 0 ? l.clip * (l.loss_scale ? l.loss_scale[0] : 1) : INFINITY;
  for_elements(l.hidden.rows, n, [&](Index r, Index c) {
    float* z = &l.gates(r, c);
    const double previous = l.previous ? l.previous(r, c) : 0, h = l.hidden(r, c);
    const double dh = std::clamp<double>(l.hidden_grad(r, c), -limit, limit);
    if (l.type == CellType::lstm) {
      const double i = z[0], f = z[n], g = z[2 * n], o = z[3 * n], t = std::tanh(l.cell(r, c));
      const double dc =
          std::clamp(std::exchange(l.cell_grad(r, c), 0) + dh * o * (1 - t * t), -limit, limit);
      if (l.previous_grad) l.previous_grad(r, c) += dc * f;
      z[0] = dc * g * i * (1 - i);
      z[n] = dc * previous * f * (1 - f);
      z[2 * n] = dc * i * (1 - g * g);
      z[3 * n] = dh * t * o * (1 - o);
    } else if (l.type == CellType::gru) {
      const double m = z[0], reset = z[n], u = z[2 * n], fresh = z[3 * n];
      if (l.previous_grad) l.previous_grad(r, c) += dh * u;
      z[3 * n] = dh * (1 - u) * (1 - fresh * fresh);
      z[0] = z[3 * n] * reset;
      z[n] = z[3 * n] * m * reset * (1 - reset);
      z[2 * n] = dh * (previous - fresh) * u * (1 - u);
    } else {
      z[0] = dh * (l.type == CellType::relu ? h > 0 : 1 - h * h);
    }
  });
}

void layer_norm(const LayerNorm& n) {
  const Index size = n.input.cols;
  for (Index r = 0; r < n.input.rows; ++r) {
    const double mean =
        n.is_rms ? 0 : sum_over(size, [&](Index c) { return n.input(r, c); }) / size;
    const double variance =
        sum_over(size, [&](Index c) { return std::pow(n.input(r, c) - mean, 2); }) / size;
    n.statistics(r, 0) = mean;
    n.statistics(r, 1) = 1 / std::sqrt(variance + n.epsilon);
    for (Index c = 0; c < size; ++c)
      n.output(r, c) =
          n.gain(0, c) * (n.input(r, c) - mean) * n.statistics(r, 1) + (n.bias ? n.bias(0, c) : 0);
  }
}

void layer_norm_backward(const LayerNorm& n) {
  const Index size = n.input.cols;
  for_elements(n.input.rows, size, [&](Index r, Index c) {
    const auto x = [&](Index i) {
      return double(n.input(r, i) - n.statistics(r, 0)) * n.statistics(r, 1);
    };
    n.gain_grad(0, c) += n.output_grad(r, c) * x(c);
    if (n.bias_grad) n.bias_grad(0, c) += n.output_grad(r, c);
    n.input_grad(r, c) +=
        n.statistics(r, 1) * sum_over(size, [&](Index i) {
          return n.output_grad(r, i) * n.gain(0, i) * ((i == c) - (!n.is_rms + x(i) * x(c)) / size);
        });
  });
}

void rotate(const Rotation& r) {
  for_elements(r.values.rows, r.values.cols / 2, [&](Index row, Index pair) {
    float* x = &r.values(row, 2 * pair);
    const float* wave = &r.sin_cos(r.steps[row], 2 * pair % r.sin_cos.cols);
    const std::complex<double> turn(wave[1], wave[0]);
    const auto turned = std::complex<double>(x[0], x[1]) * (r.is_inverse ? std::conj(turn) : turn);
    x[0] = turned.real();
    x[1] = turned.imag();
  });
}

void head_attention(const MultiHeadAttention& a, bool is_backward) {
  for_elements(a.query_rows.rows, a.heads, [&](Index group, Index head) {
    std::vector<Index> keys = rows_of(a.key_rows, group);
    Index position = std::ssize(keys);
    for (std::vector queries = rows_of(a.query_rows, group); !queries.empty(); queries.pop_back()) {
      attend_with_head(a, group, head, queries.back(), --position, keys, is_backward);
      if (a.is_causal) keys.pop_back();
    }
  });
}

void crf_loss(const CrfLoss& c) {
  for (Index sentence = 0; sentence < c.sentences.rows; ++sentence)
    crf_sentence(c, rows_of(c.sentences, sentence));
}

}  // namespace onmt::testing::plain
