// The cells of tensor/recurrent.h. Each pass is a short loop over all rows, which lets the
// processor overlap the long chains of successive vectors even where a row has only a few.

// Calls body(row, at) for every vector of `cols` columns.
template <class Body>
HWY_INLINE void for_row_vectors(Index rows, Index cols, Body body) {
  for (Index row = 0; row < rows; ++row)
    for_vectors(cols, [&](auto at) ONMT_BODY { body(row, at); });
}

template <class Function>
HWY_INLINE void apply_in_place(Floats values, Function function) {
  for_row_vectors(values.rows, values.cols, [=](Index row, auto at) ONMT_BODY {
    at.store(function(at.load(values.row(row))), values.row(row));
  });
}

HWY_INLINE Floats blocks(const RnnCell& c, Index first, Index count = 1) {
  return c.gates.columns(first * c.hidden.cols, count * c.hidden.cols);
}

template <class At>
HWY_INLINE Vec load_or_zero(At at, Floats tensor, Index row) {
  return tensor ? at.load(tensor.row(row)) : splat(0);
}

template <class At>
HWY_INLINE void add_if_given(At at, Vec v, Floats tensor, Index row) {
  if (tensor) at.store(at.load(tensor.row(row)) + v, tensor.row(row));
}

HWY_INLINE Vec clipped(Vec x, float limit) {
  if (limit == 0) return x;
  return hn::IfThenElse(hn::Abs(x) > splat(limit), hn::CopySignToAbs(splat(limit), x), x);
}

HWY_INLINE void lstm_forward(const RnnCell c) {
  const Floats i = blocks(c, 0), f = blocks(c, 1), g = blocks(c, 2), o = blocks(c, 3);
  apply_in_place(blocks(c, 0, 2), [](Vec x) ONMT_BODY { return sigmoid(x); });
  apply_in_place(g, [](Vec x) ONMT_BODY { return tanh(x); });
  apply_in_place(o, [](Vec x) ONMT_BODY { return sigmoid(x); });
  for_row_vectors(i.rows, i.cols, [&](Index row, auto at) ONMT_BODY {
    const Vec cell = hn::MulAdd(at.load(f.row(row)), load_or_zero(at, c.previous, row),
                                at.load(i.row(row)) * at.load(g.row(row)));
    at.store(cell, c.cell.row(row));
    at.store(at.load(o.row(row)) * tanh(cell), c.hidden.row(row));
  });
}

HWY_INLINE void lstm_backward(const RnnCell c, float limit) {
  const Index size = c.hidden.cols;
  for_row_vectors(c.hidden.rows, size, [&](Index row, auto at) ONMT_BODY {
    float* z = c.gates.row(row);
    const Vec i = at.load(z), f = at.load(z + size);
    const Vec g = at.load(z + 2 * size), o = at.load(z + 3 * size);
    const Vec tanh_cell = tanh(at.load(c.cell.row(row)));
    const Vec dh = clipped(at.load(c.hidden_grad.row(row)), limit);
    const Vec dc = clipped(
        hn::MulAdd(dh * o, tanh_derivative(tanh_cell), at.load(c.cell_grad.row(row))), limit);

    at.store(splat(0), c.cell_grad.row(row));
    add_if_given(at, dc * f, c.previous_grad, row);
    at.store(dc * g * sigmoid_derivative(i), z);
    at.store(dc * load_or_zero(at, c.previous, row) * sigmoid_derivative(f), z + size);
    at.store(dc * i * tanh_derivative(g), z + 2 * size);
    at.store(dh * tanh_cell * sigmoid_derivative(o), z + 3 * size);
  });
}

HWY_INLINE void gru_forward(const RnnCell c) {
  const Floats m = blocks(c, 0), r = blocks(c, 1), u = blocks(c, 2), n = blocks(c, 3);
  apply_in_place(blocks(c, 1, 2), [](Vec x) ONMT_BODY { return sigmoid(x); });
  for_row_vectors(m.rows, m.cols, [&](Index row, auto at) ONMT_BODY {
    const Vec candidate =
        tanh(hn::MulAdd(at.load(r.row(row)), at.load(m.row(row)), at.load(n.row(row))));
    at.store(candidate, n.row(row));
    at.store(
        hn::MulAdd(at.load(u.row(row)), load_or_zero(at, c.previous, row) - candidate, candidate),
        c.hidden.row(row));
  });
}

HWY_INLINE void gru_backward(const RnnCell c, float limit) {
  const Index size = c.hidden.cols;
  for_row_vectors(c.hidden.rows, size, [&](Index row, auto at) ONMT_BODY {
    float* z = c.gates.row(row);
    const Vec m = at.load(z), r = at.load(z + size);
    const Vec u = at.load(z + 2 * size), n = at.load(z + 3 * size);
    const Vec dh = clipped(at.load(c.hidden_grad.row(row)), limit);
    const Vec dn = dh * (splat(1) - u) * tanh_derivative(n);

    add_if_given(at, dh * u, c.previous_grad, row);
    at.store(dn * r, z);
    at.store(dn * m * sigmoid_derivative(r), z + size);
    at.store(dh * (load_or_zero(at, c.previous, row) - n) * sigmoid_derivative(u), z + 2 * size);
    at.store(dn, z + 3 * size);
  });
}

void rnn_cell(const RnnCell& c) {
  if (c.type == CellType::lstm) return lstm_forward(c);
  if (c.type == CellType::gru) return gru_forward(c);
  for_row_vectors(c.hidden.rows, c.hidden.cols, [&](Index row, auto at) ONMT_BODY {
    const Vec a = at.load(c.gates.row(row));
    at.store(c.type == CellType::relu ? relu(a) : tanh(a), c.hidden.row(row));
  });
}

void rnn_cell_backward(const RnnCell& c) {
  const float limit = c.clip_limit();
  if (c.type == CellType::lstm) return lstm_backward(c, limit);
  if (c.type == CellType::gru) return gru_backward(c, limit);
  for_row_vectors(c.hidden.rows, c.hidden.cols, [&](Index row, auto at) ONMT_BODY {
    const Vec h = at.load(c.hidden.row(row));
    const Vec derivative = c.type == CellType::relu ? relu_derivative(h) : tanh_derivative(h);
    at.store(clipped(at.load(c.hidden_grad.row(row)), limit) * derivative, c.gates.row(row));
  });
}

void ssru(const Ssru& s, Index sequence) {
  const Index size = s.cells.cols, length = sequence_length(s.sequences, sequence);
  const float* before = s.previous.slice(sequence, 1).data;
  for (Index t = 0; t < length; ++t) {
    const Index row = s.sequences(sequence, t);
    const float* gates = s.gates.row(row);
    for_vectors(size, [&](auto at) ONMT_BODY {
      const Vec x = at.load(gates + size), old = before ? at.load(before) : splat(0);
      const Vec cell = hn::MulAdd(sigmoid(at.load(gates)), old - x, x);
      at.store(cell, s.cells.row(row));
      at.store(relu(cell), s.hidden.row(row));
    });
    before = s.cells.row(row);
  }
}

void ssru_backward(const Ssru& s, Index sequence) {
  const Index size = s.cells.cols, length = sequence_length(s.sequences, sequence);
  for_vectors(size, [&](auto at) ONMT_BODY {
    Vec grad = splat(0);  // Of the cell.
    for (Index t = length - 1; t >= 0; --t) {
      const Index row = s.sequences(sequence, t);
      const float* gates = s.gates.row(row);
      float* grads = s.gates_grad.row(row);
      const Vec forget = sigmoid(at.load(gates)), cell = at.load(s.cells.row(row));
      grad = hn::MulAdd(at.load(s.hidden_grad.row(row)), relu_derivative(cell), grad);
      const Vec input_grad = hn::NegMulAdd(grad, forget, grad);
      // The cell less x is the forget gate times (c_before - x).
      at.store(hn::MulAdd(input_grad, cell - at.load(gates + size), at.load(grads)), grads);
      at.store(at.load(grads + size) + input_grad, grads + size);
      grad = grad * forget;
    }
  });
}
