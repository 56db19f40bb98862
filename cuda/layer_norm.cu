// LayerNorm in fp32, with a block for each row.
#include "cuda/backend.h"
#include "cuda/column_sums.cuh"

namespace onmt::cuda {
namespace {

constexpr Index kColumnsPerThread = 4;

__device__ float normalized(const LayerNorm& n, Index row, Index col) {
  return (n.input(row, col) - n.statistics(row, 0)) * n.statistics(row, 1);
}

struct NormalizeRow : LayerNorm {
  __device__ void operator()(Index row) const {
    const Block block;
    const float* x = input.row(row);
    const Index size = input.cols;
    const float mean = is_rms ? 0.F : block.sum(size, [&](Index i) { return x[i]; }) / float(size);
    const float squares = block.sum(size, [&](Index i) { return (x[i] - mean) * (x[i] - mean); });
    const float scale = 1 / sqrtf(squares / float(size) + epsilon);
    block.each(size, [&](Index i) {
      output(row, i) = (x[i] - mean) * scale * gain(0, i) + (bias ? bias(0, i) : 0.F);
    });
    block.each(2, [&](Index i) { statistics(row, i) = i == 0 ? mean : scale; });
  }
};

struct NormalizeRowBackward : LayerNorm {
  __device__ void operator()(Index row) const {
    const Block block;
    const Index size = input.cols;
    const auto grad = [&](Index i) { return gain(0, i) * output_grad(row, i); };
    const float sum = is_rms ? 0.F : block.sum(size, grad);
    const float products =
        block.sum(size, [&](Index i) { return grad(i) * normalized(*this, row, i); });
    block.each(size, [&](Index i) {
      const float common = (sum + products * normalized(*this, row, i)) / float(size);
      input_grad(row, i) += (grad(i) - common) * statistics(row, 1);
    });
  }
};

struct GainGradTerm : LayerNorm {
  __device__ float operator()(Index row, Index col) const {
    return output_grad(row, col) * normalized(*this, row, col);
  }
};

}  // namespace

void CudaBackend::layer_norm(const LayerNorm& args) {
  for_rows(queue_, "normalising a layer", args.input.rows, args.input.cols / kColumnsPerThread,
           NormalizeRow{args});
}

void CudaBackend::layer_norm_backward(const LayerNorm& args) {
  constexpr const char* kDoing = "computing a normalisation's gradient";
  const Floats input = args.input;
  for_rows(queue_, kDoing, input.rows, input.cols / kColumnsPerThread, NormalizeRowBackward{args});
  add_column_sums(queue_, kDoing, input.rows, GainGradTerm{args}, args.gain_grad);
  if (args.bias_grad) sum_rows({args.output_grad, args.bias_grad});
}

}  // namespace onmt::cuda
