// c = f * c_before + i * g;  h = o * tanh(c). A step at a time, or as a persistent kernel.
#include "cuda/backend.h"
#include "cuda/persistent.cuh"

namespace onmt::cuda {
namespace {

__device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }

// One unit's gates, which lie `units` apart.
struct Gates {
  float* first;
  Index units;

  __device__ float& operator[](int gate) const { return first[gate * units]; }
};

__device__ void advance(Gates z, float cell_before, float& cell, float& hidden) {
  const float i = z[0] = sigmoid(z[0]);
  const float f = z[1] = sigmoid(z[1]);
  const float g = z[2] = tanhf(z[2]);
  const float o = z[3] = sigmoid(z[3]);
  const float c = cell = f * cell_before + i * g;
  hidden = o * tanhf(c);
}

// Replaces the gates by their gradients, and returns that of cell_before.
__device__ float retreat(Gates z, float cell_before, float cell, float cell_grad,
                         float hidden_grad) {
  const float i = z[0];
  const float f = z[1];
  const float g = z[2];
  const float o = z[3];
  const float squashed = tanhf(cell);
  const float dc = cell_grad + hidden_grad * o * (1 - squashed * squashed);
  z[0] = dc * g * i * (1 - i);
  z[1] = dc * cell_before * f * (1 - f);
  z[2] = dc * i * (1 - g * g);
  z[3] = hidden_grad * squashed * o * (1 - o);
  return dc * f;
}

struct CellElement : LstmCell {
  __device__ void operator()(Index row, Index unit) const {
    advance({&gates(row, unit), cell.cols}, previous_cell ? previous_cell(row, unit) : 0.F,
            cell(row, unit), hidden(row, unit));
  }
};

struct CellBackwardElement : LstmCellBackward {
  __device__ void operator()(Index row, Index unit) const {
    const LstmCell& l = forward;
    const float grad = retreat({&l.gates(row, unit), l.cell.cols},
                               l.previous_cell ? l.previous_cell(row, unit) : 0.F,
                               l.cell(row, unit), cell_grad(row, unit), hidden_grad(row, unit));
    if (previous_cell_grad) previous_cell_grad(row, unit) += grad;
  }
};

struct PersistentLstm : LstmSequence {
  static constexpr int kGates = 4;

  __device__ float cell_before(Index row, Index unit) const {
    return row >= slots ? cell(row - slots, unit) : 0.F;
  }
  __device__ Tensor recurrent_grads() const { return gates; }

  __device__ void step(Index row, Index unit, const float* recurrent) const {
    const Gates z{&gates(row, unit), cell.cols};
    for (int gate = 0; gate < kGates; ++gate) z[gate] += recurrent[gate];
    advance(z, cell_before(row, unit), cell(row, unit), hidden(row, unit));
  }

  __device__ void step_backward(Index row, Index unit) const {
    const float grad = retreat({&gates(row, unit), cell.cols}, cell_before(row, unit),
                               cell(row, unit), cell_grad(row, unit), hidden_grad(row, unit));
    if (row >= slots) cell_grad(row - slots, unit) += grad;
  }
};

}  // namespace

void CudaBackend::lstm_cell(const LstmCell& args) {
  for_elements(queue_, "computing an LSTM step", args.cell.rows, args.cell.cols, CellElement{args});
}

void CudaBackend::lstm_cell_backward(const LstmCellBackward& args) {
  const Tensor cell = args.forward.cell;
  for_elements(queue_, "computing an LSTM step's gradient", cell.rows, cell.cols,
               CellBackwardElement{args});
}

bool CudaBackend::lstm_sequence(const LstmSequence& args) {
  return mode().uses_persistent_kernels &&
         persistent::try_run(queue_, "running an LSTM (see -persistent_rnn)",
                             persistent::forward_kernel<PersistentLstm>, PersistentLstm{args});
}

bool CudaBackend::lstm_sequence_backward(const LstmSequence& args) {
  return mode().uses_persistent_kernels &&
         persistent::try_run(queue_, "running an LSTM backward (see -persistent_rnn)",
                             persistent::backward_kernel<PersistentLstm>, PersistentLstm{args});
}

}  // namespace onmt::cuda
