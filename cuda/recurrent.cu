// The cells of tensor/recurrent.h: a step at a time, or as a persistent kernel.
#include <array>

#include "cuda/backend.h"
#include "cuda/persistent.cuh"

namespace onmt::cuda {
namespace {

using formulas::relu, formulas::sigmoid;

// One hidden unit of one row.
struct Unit {
  const RnnCell& c;
  Index row;
  Index col;

  __device__ float& of(Floats tensor) const { return tensor(row, col); }
  __device__ float& gate(int block) const { return c.gates(row, block * c.hidden.cols + col); }
  __device__ float previous() const { return c.previous ? of(c.previous) : 0.F; }
  __device__ float clipped(float x) const {
    return c.clip > 0 && fabsf(x) > c.clip_limit() ? copysignf(c.clip_limit(), x) : x;
  }

  __device__ void forward(CellType type) const {
    if (type == CellType::lstm) {
      const float i = sigmoid(gate(0)), f = sigmoid(gate(1));
      const float g = tanhf(gate(2)), o = sigmoid(gate(3));
      gate(0) = i;
      gate(1) = f;
      gate(2) = g;
      gate(3) = o;
      const float cell = f * previous() + i * g;
      of(c.cell) = cell;
      of(c.hidden) = o * tanhf(cell);
    } else if (type == CellType::gru) {
      const float r = sigmoid(gate(1)), u = sigmoid(gate(2));
      const float n = tanhf(gate(3) + r * gate(0));
      gate(1) = r;
      gate(2) = u;
      gate(3) = n;
      of(c.hidden) = n + u * (previous() - n);
    } else {
      of(c.hidden) = type == CellType::relu ? relu(gate(0)) : tanhf(gate(0));
    }
  }

  // These two return the gradient of previous().
  __device__ float lstm_backward(float dh) const {
    const float i = gate(0), f = gate(1), g = gate(2), o = gate(3);
    const float tanh_cell = tanhf(of(c.cell));
    const float dc = clipped(of(c.cell_grad) + dh * o * (1 - tanh_cell * tanh_cell));
    of(c.cell_grad) = 0;
    gate(0) = dc * g * i * (1 - i);
    gate(1) = dc * previous() * f * (1 - f);
    gate(2) = dc * i * (1 - g * g);
    gate(3) = dh * tanh_cell * o * (1 - o);
    return dc * f;
  }

  __device__ float gru_backward(float dh) const {
    const float m = gate(0), r = gate(1), u = gate(2), n = gate(3);
    const float dn = dh * (1 - u) * (1 - n * n);
    gate(0) = dn * r;
    gate(1) = dn * m * r * (1 - r);
    gate(2) = dh * (previous() - n) * u * (1 - u);
    gate(3) = dn;
    return dh * u;
  }

  __device__ void backward(CellType type) const {
    const float dh = clipped(of(c.hidden_grad));
    if (type <= CellType::gru) {
      const float grad = type == CellType::lstm ? lstm_backward(dh) : gru_backward(dh);
      if (c.previous_grad) of(c.previous_grad) += grad;
    } else {
      const float h = of(c.hidden);
      gate(0) = dh * (type == CellType::tanh ? 1 - h * h : h > 0 ? 1.F : 0.F);
    }
  }
};

struct CellElement : RnnCell {
  __device__ void operator()(Index row, Index col) const { Unit{*this, row, col}.forward(type); }
};

struct CellBackwardElement : RnnCell {
  __device__ void operator()(Index row, Index col) const { Unit{*this, row, col}.backward(type); }
};

__device__ float dropped_element(const Dropout& d, Index row, Index col, float x) {
  return d.rate == 0 ? x : formulas::dropout_keeps(d, row, col) ? x * (1 / (1 - d.rate)) : 0.F;
}

struct CellWithCopyElement : CellWithCopy {
  __device__ void operator()(Index row, Index col) const {
    Unit{cell, row, col}.forward(cell.type);
    copy.to(row, col) = dropped_element(copy, row, col, cell.hidden(row, col));
  }
};

struct CellWithCopyBackwardElement : CellWithCopy {
  __device__ void operator()(Index row, Index col) const {
    cell.hidden_grad(row, col) += dropped_element(copy, row, col, copy_grad(row, col));
    Unit{cell, row, col}.backward(cell.type);
  }
};

template <CellType kType>
struct PersistentCell : RnnCell {
  static constexpr int kGates = weight_blocks(kType);

  Floats hidden_weight;
  Index slots;

  __device__ RnnCell step_at(Index row) const {
    return at_step(row, row > 0 ? row - slots : kNoRow, 0, slots);
  }

  __device__ void step(Index row, Index slot, Index col, const float* recurrent) const {
    const RnnCell cells = step_at(row);
    const Unit unit{cells, slot, col};
    for (int block = 0; block < kGates; ++block) unit.gate(block) += recurrent[block];
    unit.forward(kType);
  }

  __device__ void step_backward(Index row, Index slot, Index col) const {
    Unit{step_at(row), slot, col}.backward(kType);
  }
};

template <CellType kType>
bool run_persistent_as(const Queue& queue, const RnnSequence& args) {
  using Cell = PersistentCell<kType>;
  return persistent::try_run(queue, "running a recurrent layer (see -persistent_rnn)",
                             args.hidden_weight.is_backward ? persistent::backward_kernel<Cell>
                                                            : persistent::forward_kernel<Cell>,
                             Cell{args.cells, args.hidden_weight.source, args.layout->slots()});
}

bool run_persistent(const Queue& queue, const RnnSequence& args) {
  constexpr std::array kByType = {
      run_persistent_as<CellType::lstm>, run_persistent_as<CellType::gru>,
      run_persistent_as<CellType::relu>, run_persistent_as<CellType::tanh>};
  return args.layout->is_rectangular() && kByType.at(int(args.cells.type))(queue, args);
}

}  // namespace

void CudaBackend::rnn_cell(const RnnCell& args) {
  for_elements(queue_, "computing a recurrent step", args.hidden.rows, args.hidden.cols,
               CellElement{args});
}

void CudaBackend::rnn_cell_backward(const RnnCell& args) {
  for_elements(queue_, "computing a recurrent step's gradient", args.hidden.rows, args.hidden.cols,
               CellBackwardElement{args});
}

void CudaBackend::cell_with_copy(const CellWithCopy& args) {
  for_elements(queue_, "computing a recurrent step", args.copy.to.rows, args.copy.to.cols,
               CellWithCopyElement{args});
}

void CudaBackend::cell_with_copy_backward(const CellWithCopy& args) {
  for_elements(queue_, "computing a recurrent step's gradient", args.copy.to.rows,
               args.copy.to.cols, CellWithCopyBackwardElement{args});
}

bool CudaBackend::rnn_sequence(const RnnSequence& args) {
  return mode().uses_persistent_kernels && run_persistent(queue_, args);
}

bool CudaBackend::rnn_sequence_backward(const RnnSequence& args) { return rnn_sequence(args); }

}  // namespace onmt::cuda
