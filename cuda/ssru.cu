// The SSRU has no product between its steps, so a thread takes one unit through a whole sequence.
#include "cuda/backend.h"
#include "cuda/launch.cuh"
#include "onmt/tensor/formulas.h"

namespace onmt::cuda {
namespace {

struct SsruUnit : Ssru {
  __device__ void operator()(Index sequence, Index col) const {
    const Index length = sequence_length(sequences, sequence);
    float cell = previous ? previous(sequence, col) : 0.F;
    for (Index t = 0; t < length; ++t) {
      const Index row = sequences(sequence, t);
      const float x = gates(row, cells.cols + col);
      cell = formulas::sigmoid(gates(row, col)) * (cell - x) + x;
      cells(row, col) = cell;
      hidden(row, col) = formulas::relu(cell);
    }
  }
};

struct SsruUnitBackward : Ssru {
  __device__ void operator()(Index sequence, Index col) const {
    float grad = 0;  // Of the cell.
    for (Index t = sequence_length(sequences, sequence) - 1; t >= 0; --t) {
      const Index row = sequences(sequence, t);
      const float forget = formulas::sigmoid(gates(row, col)), cell = cells(row, col);
      if (cell > 0) grad += hidden_grad(row, col);
      // The cell less x is the forget gate times (c_before - x).
      gates_grad(row, col) += grad * (1 - forget) * (cell - gates(row, cells.cols + col));
      gates_grad(row, cells.cols + col) += grad * (1 - forget);
      grad *= forget;
    }
  }
};

}  // namespace

void CudaBackend::ssru(const Ssru& args) {
  for_elements(queue_, "running an SSRU", args.count(), args.cells.cols, SsruUnit{args});
}

void CudaBackend::ssru_backward(const Ssru& args) {
  for_elements(queue_, "computing an SSRU's gradient", args.count(), args.cells.cols,
               SsruUnitBackward{args});
}

}  // namespace onmt::cuda
