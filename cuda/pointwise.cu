// What lies between a bf16 layer's products, in one pass with wide loads.
#include "cuda/activations.cuh"
#include "cuda/backend.h"
#include "cuda/vectors.cuh"

namespace onmt::cuda {
namespace {

__device__ void drop(const Dropout& dropout, Index row, Index col, Vector& x) {
  if (dropout.rate == 0) return;
  const std::uint32_t seed = formulas::dropout_seed(dropout, row);
  const std::int32_t threshold = formulas::dropout_threshold(dropout.rate);
  const float factor = 1 / (1 - dropout.rate);
  Vector::each([&](int i) {
    x.at[i] = formulas::random_24_bits(seed, col + i) >= threshold ? x.at[i] * factor : 0.F;
  });
}

struct RoundVector {
  Tensor from;
  Tensor to;

  __device__ void operator()(Index row, Index vector) const {
    Vector::load(from, row, vector * kVectorCols).store(to, row, vector * kVectorCols);
  }
};

struct PointwiseVector : Pointwise {
  __device__ void operator()(Index row, Index vector) const {
    const Index col = vector * kVectorCols;
    Vector x = Vector::load(from, row, col);
    if (has_function) Vector::each([&](int i) { x.at[i] = activated(function, x.at[i]); });
    if (gate.data != nullptr) {
      const Vector factor = Vector::load(gate, row, col);
      Vector::each([&](int i) { x.at[i] *= factor.at[i]; });
    }
    drop(dropout, row, col, x);
    if (residual.data != nullptr) {
      const Vector stream = Vector::load(residual, row, col);
      Vector::each([&](int i) { x.at[i] += stream.at[i]; });
    }
    x.store(to, row, col);
  }
};

// A block takes one part of the rows, and a strip of columns that is a warp wide.
struct PointwiseGradStrip : Pointwise {
  Index parts;

  __device__ Vector gradient_at(Index row, Index col) const {
    Vector grad = Vector::load(to_grad, row, col);
    drop(dropout, row, col, grad);
    if (!has_function && gate.data == nullptr) return grad;
    const Vector x = Vector::load(from, row, col);
    Vector y = x;
    if (has_function) Vector::each([&](int i) { y.at[i] = activated(function, x.at[i]); });
    if (gate.data != nullptr) {
      const Vector factor = Vector::load(gate, row, col);
      Vector to_gate;
      Vector::each([&](int i) {
        to_gate.at[i] = grad.at[i] * y.at[i];
        grad.at[i] *= factor.at[i];
      });
      to_gate.store(gate_grad, row, col);
    }
    if (has_function)
      Vector::each([&](int i) { grad.at[i] *= derivative(function, x.at[i], y.at[i]); });
    return grad;
  }

  __device__ void operator()(Index block) const {
    const Teams teams{kWarp};
    const Index part = block % parts, col = (block / parts * kWarp + lane()) * kVectorCols;
    const bool has_columns = col < to_grad.cols;
    Vector sum;
    for (Index row = part * teams.count() + warp(); has_columns && row < to_grad.rows;
         row += parts * teams.count()) {
      const Vector grad = gradient_at(row, col);
      if (from_grad.data != nullptr) grad.store(from_grad, row, col);
      Vector::each([&](int i) { sum.at[i] += grad.at[i]; });
    }
    if (!partial_sums) return;
    sum = teams.sum_over_teams(sum);
    if (has_columns && warp() == 0) sum.store(partial_sums, part, col);
  }
};

struct RotateVector : MixedRotation {
  __device__ void operator()(Index row, Index vector) const {
    const Index col = vector * kVectorCols;
    const Vector sin_cos =
        Vector::load(rotation.sin_cos, rotation.steps[row], col % rotation.sin_cos.cols);
    Vector x = Vector::load(values, row, col);
    Vector::each([&](int i) {
      if (i % 2 == 0) Rotation::rotate(&x.at[i], &sin_cos.at[i], rotation.direction());
    });
    x.store(values, row, col);
  }
};

}  // namespace

void CudaBackend::pointwise(const Pointwise& args) {
  const Index rows = args.to.rows, vectors = args.to.cols / kVectorCols;
  if (args.has_function || args.gate || args.residual || args.dropout.rate > 0)
    for_elements(queue_, "finishing a layer", rows, vectors, PointwiseVector{args});
  else
    for_elements(queue_, "rounding to bf16", rows, vectors, RoundVector{args.from, args.to});
}

void CudaBackend::pointwise_backward(const Pointwise& args) {
  const Teams teams{kWarp};
  const Index cols = args.to_grad.cols;
  const Index parts =
      args.partial_sums ? args.partial_sums.rows : Pointwise::parts_for(args.to_grad.rows, cols);
  for_rows(queue_, "computing a layer's gradient", parts * ceil_div(cols, kWarp * kVectorCols),
           teams.threads(), PointwiseGradStrip{args, parts}, teams.shared_bytes());
}

void CudaBackend::mixed_rotate(const MixedRotation& args) {
  for_elements(queue_, "applying rotary positions", args.values.rows,
               args.values.cols / kVectorCols, RotateVector{args});
}

}  // namespace onmt::cuda
