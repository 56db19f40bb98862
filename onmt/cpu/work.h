// The least that each kernel must do: the arithmetic of its products, and its operands' bytes once.
#pragma once

#include "onmt/tensor/backend.h"

namespace onmt::cpu {

struct Work {
  double operations = 0;
  double bytes = 0;
};

template <class... Matrices>
double bytes_of(Matrices... matrices) {
  return 4.0 * ((matrices ? matrices.size() : 0) + ...);
}

inline Work work_of(const PackedWeight& w) { return {0, 2 * bytes_of(w.source)}; }

inline Work work_of(const Gemm& g, Precision precision) {
  const double weights = double(g.weight.source.size());
  const double weight_bytes = g.weight.is_int8 ? 1 : precision == Precision::int16 ? 2 : 4;
  return {2 * weights * double(g.a.rows), weights * weight_bytes + bytes_of(g.a, g.out)};
}

inline Work work_of(const WeightGradient& g) {
  Work work{0, bytes_of(g.weight_grad)};
  for (const WeightGradient::Use& use : g.uses) {
    work.operations += 2.0 * double(g.weight_grad.size() * use.input.rows);
    work.bytes += bytes_of(use.input, use.output_grad);
  }
  return work;
}

inline Work work_of(const MoveRows& m) { return {0, 8.0 * double(m.count() * m.to.cols)}; }
inline Work work_of(const SumGroups& s) {
  return {0, 4.0 * double((s.order.rows + s.to_rows.rows) * s.to.cols)};
}
inline Work work_of(const SumRows& s) { return {0, bytes_of(s.from)}; }
inline Work work_of(const SumSquares& s) { return {0, bytes_of(s.from)}; }
inline Work work_of(const Blend& b) { return {0, bytes_of(b.from, b.to)}; }
inline Work work_of(const Dropout& d) { return {0, bytes_of(d.from, d.to)}; }
inline Work work_of(const Activation& a) {
  return {0, bytes_of(a.input) * (a.input.data == a.output.data ? 1 : 2)};
}
inline Work work_of(const RnnCell& c) { return {0, bytes_of(c.gates, c.cell, c.hidden)}; }
inline Work work_of(const RnnSequence& s) {
  const Index rows = s.layout->rows() - s.layout->slots();
  return {2.0 * double(rows * s.hidden_weight.source.size()), work_of(s.cells).bytes};
}

inline Work work_of(const Attention& a) {
  return {4.0 * double(a.weights.size() * a.query.cols), bytes_of(a.query, a.summary, a.values)};
}
inline Work work_of(const AttentionBackward& b) {
  const Work forward = work_of(b.forward);
  return {2 * forward.operations, 2 * forward.bytes};
}
inline Work work_of(const MultiHeadAttention& a, bool is_backward) {
  const Index key_rows = std::min(a.keys.rows, a.query_rows.rows * a.key_rows.cols);
  const double times = is_backward ? 2 : 1;
  return {times * 4 * double(a.queries.size() * a.key_rows.cols),
          times * (bytes_of(a.queries, a.output) + 8.0 * double(key_rows * a.keys.cols))};
}

inline Work work_of(const LayerNorm& n, bool is_backward) {
  return {0, bytes_of(n.input) * (is_backward ? 3 : 2)};
}
inline Work work_of(const Rotation& r) { return {0, bytes_of(r.values)}; }
inline Work work_of(const CrfLoss& c) {
  return {(c.scores_grad ? 6.0 : 2.0) * double(c.scores.size() * c.tags()), bytes_of(c.scores)};
}
inline Work work_of(const SoftmaxLoss& l) { return {0, bytes_of(l.logits)}; }
inline Work work_of(const SampledLoss& s) {
  return {0, bytes_of(s.loss.logits, s.input, s.input_grad)};
}
inline Work work_of(const TopK& t) { return {0, bytes_of(t.logits)}; }
inline Work work_of(const Update& u) {
  const double arrays = 2 + (u.mean ? 1 : 0) + (u.variance ? 1 : 0);
  return {0, 4 * arrays * double(u.count() * u.values.cols)};
}

}  // namespace onmt::cpu
