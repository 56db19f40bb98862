// The output layer's backward pass from a sample of its gradient. The sample stays in the logits'
// place, mostly zeros: scanning it costs far less than the products did, and needs no atomics.
#include "cuda/backend.h"
#include "cuda/reduce.cuh"
#include "onmt/tensor/formulas.h"

namespace onmt::cuda {
namespace {

struct SampleElement : SampledLoss {
  __device__ void operator()(Index row, Index col) const {
    float& gradient = loss.logits(row, col);
    gradient =
        formulas::sampled(gradient, formulas::sampling_threshold(*this),
                          formulas::random_24_bits(formulas::sampling_seed(*this, row), col));
  }
};

// to[i] += the sum of weight(i, j) * from[j], in the order of j. A block takes a row of `to`.
struct SparseProduct {
  const float* weights;
  Index i_step;
  Index j_step;
  Floats from;
  Floats to;

  __device__ void operator()(Index i) const {
    __shared__ float scanned[kMaxRowThreads];
    __shared__ bool warp_has_any[kMaxRowThreads / kWarp];
    for (Index first = 0; first < from.rows; first += blockDim.x) {
      const Index j = first + threadIdx.x;
      const float weight = j < from.rows ? weights[i * i_step + j * j_step] : 0.F;
      scanned[threadIdx.x] = weight;
      const float largest = warp_reduce(fabsf(weight), Max());
      if (lane() == 0) warp_has_any[warp()] = largest > 0;
      __syncthreads();
      for (int w = 0; w < warp_count(); ++w)
        for (int k = w * kWarp; warp_has_any[w] && k < (w + 1) * kWarp; ++k)
          if (scanned[k] != 0) add_row(scanned[k], first + k, i);
      __syncthreads();
    }
  }

  __device__ void add_row(float weight, Index j, Index i) const {
    for (Index col = threadIdx.x; col < to.cols; col += blockDim.x)
      to(i, col) += weight * from(j, col);
  }
};

}  // namespace

void CudaBackend::sampled_loss(const SampledLoss& args) {
  constexpr const char* kDoing = "applying the sampled gradient";
  const Floats sample = args.loss.logits;
  if (sample.rows == 0) return;
  if (!args.has_gradient) softmax_loss(args.loss);
  for_elements(queue_, "sampling the gradient", sample.rows, sample.cols, SampleElement{args});
  for_rows(queue_, kDoing, sample.rows, args.input.cols,
           SparseProduct{sample.data, sample.stride, 1, args.weight, args.input_grad});
  for_rows(queue_, kDoing, sample.cols, args.input.cols,
           SparseProduct{sample.data, 1, sample.stride, args.input, args.weight_grad});
  sum_rows({sample, args.bias_grad});
}

}  // namespace onmt::cuda
