// More of the plain back end: slow and obvious loops, in double precision.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "onmt/tensor/backend.h"

namespace onmt::testing::plain {

template <class Body>
void for_elements(Index rows, Index cols, Body body) {
  for (Index r = 0; r < rows; ++r)
    for (Index c = 0; c < cols; ++c) body(r, c);
}

template <class Term>
double sum_over(Index count, Term term) {
  double sum = 0;
  for (Index i = 0; i < count; ++i) sum += term(i);
  return sum;
}

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

inline std::vector<double> log_softmax(std::vector<double> x) {
  if (x.empty()) return x;
  const double largest = std::ranges::max(x);
  const double total = sum_over(std::ssize(x), [&](Index i) { return std::exp(x[i] - largest); });
  for (double& value : x) value -= largest + std::log(total);
  return x;
}

inline std::vector<double> row_of(Floats t, Index r) { return {t.row(r), t.row(r) + t.cols}; }

void activate(const Activation& a);
void activate_backward(const Activation& a);
void rnn_cell(const RnnCell& l);
void rnn_cell_backward(const RnnCell& l);
void layer_norm(const LayerNorm& n);
void layer_norm_backward(const LayerNorm& n);
void rotate(const Rotation& r);
void head_attention(const MultiHeadAttention& a, bool is_backward);
void crf_loss(const CrfLoss& c);

}  // namespace onmt::testing::plain
