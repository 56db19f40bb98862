// c = f * c_before + i * g;  h = o * tanh(c)

struct Gates {
  float *i, *f, *g, *o;

  HWY_INLINE Gates(const LstmCell& l, Index row)
      : i(l.gates.row(row)), f(i + l.cell.cols), g(f + l.cell.cols), o(g + l.cell.cols) {}
};

void lstm_cell(const LstmCell& l, Index row) {
  const Gates gates(l, row);
  const float* previous = row_if_given(l.previous_cell, row);
  float* cell = l.cell.row(row);
  float* hidden = l.hidden.row(row);

  // Short loops let the processor overlap the long chains of successive vectors.
  const Index size = l.cell.cols;
  for_vectors(2 * size, [&](auto at) ONMT_BODY { at.store(sigmoid(at.load(gates.i)), gates.i); });
  for_vectors(size, [&](auto at) ONMT_BODY { at.store(tanh(at.load(gates.g)), gates.g); });
  for_vectors(size, [&](auto at) ONMT_BODY { at.store(sigmoid(at.load(gates.o)), gates.o); });
  for_vectors(size, [&](auto at) ONMT_BODY {
    Vec c = at.load(gates.i) * at.load(gates.g);
    if (previous != nullptr) c = hn::MulAdd(at.load(gates.f), at.load(previous), c);
    at.store(c, cell);
    at.store(at.load(gates.o) * tanh(c), hidden);
  });
}

void lstm_cell_backward(const LstmCellBackward& b, Index row) {
  const Gates gates(b.forward, row);
  const float* previous = row_if_given(b.forward.previous_cell, row);
  const float* cell = b.forward.cell.row(row);
  const float* cell_grad = b.cell_grad.row(row);
  const float* hidden_grad = b.hidden_grad.row(row);
  float* previous_grad = row_if_given(b.previous_cell_grad, row);

  for_vectors(b.forward.cell.cols, [&](auto at) ONMT_BODY {
    const Vec i = at.load(gates.i);
    const Vec f = at.load(gates.f);
    const Vec g = at.load(gates.g);
    const Vec o = at.load(gates.o);
    const Vec before = previous != nullptr ? at.load(previous) : splat(0);
    const Vec squashed = tanh(at.load(cell));
    const Vec dh = at.load(hidden_grad);
    const Vec dc = hn::MulAdd(dh * o, tanh_slope(squashed), at.load(cell_grad));

    if (previous_grad != nullptr)
      at.store(hn::MulAdd(dc, f, at.load(previous_grad)), previous_grad);
    at.store(dc * g * sigmoid_slope(i), gates.i);
    at.store(dc * before * sigmoid_slope(f), gates.f);
    at.store(dc * i * tanh_slope(g), gates.g);
    at.store(dh * squashed * sigmoid_slope(o), gates.o);
  });
}
