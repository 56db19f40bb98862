// Kernels over rows of logits: a block for each row, of any width.
#include <climits>

#include "cuda/backend.h"
#include "cuda/reduce.cuh"

namespace onmt::cuda {
namespace {

constexpr Index kLogitsPerThread = 8;

struct LossOfRow : SoftmaxLoss {
  __device__ void operator()(Index row) const {
    float* x = logits.row(row);
    const Index size = logits.cols;
    const Index target = targets[row];
    if (target == kNoRow) {
      for (Index i = threadIdx.x; i < size; i += blockDim.x) x[i] = 0;
      if (threadIdx.x < kColumns) results(row, threadIdx.x) = 0;
      return;
    }

    const float gold = x[target];  // Read before the barriers, after which it is overwritten.
    const Softmax softmax(x, size);
    const float scale = gradient_scale();
    float sum = 0;
    for (Index i = threadIdx.x; i < size; i += blockDim.x) {
      const float prior = shares ? shares(0, i) : 1 / float(size);
      sum += prior * x[i];
      const float smoothed_target = smoothing * prior + (i == target ? 1 - smoothing : 0.F);
      if (wants_gradient) x[i] = scale * (softmax.probability(x[i]) - smoothed_target);
    }
    const float mean = block_reduce(sum, Sum());

    if (threadIdx.x > 0) return;
    const float nll = -softmax.log_probability(gold);
    results(row, kLoss) =
        weight * ((1 - smoothing) * nll - smoothing * softmax.log_probability(mean));
    results(row, kNegativeLogLikelihood) = nll;
    results(row, kIsCorrect) = gold == softmax.max ? 1.F : 0.F;
  }
};

// Each thread keeps the best of its own elements. After each round only the winning thread rescans.
struct BestOfRow : TopK {
  __device__ Candidate own_best(const float* x) const {
    Candidate best{-INFINITY, INT_MAX};
    for (Index i = threadIdx.x; i < logits.cols; i += blockDim.x)
      if (x[i] > best.value) best = {x[i], int(i)};
    return best;
  }

  __device__ void operator()(Index row) const {
    float* x = logits.row(row);
    const Softmax softmax(x, logits.cols);
    if (log_sum_exp && threadIdx.x == 0) log_sum_exp[row] = -softmax.log_probability(0);
    for (Index i = 0; i < banned.rows; ++i)
      if (banned[i] % blockDim.x == threadIdx.x) x[banned[i]] = -INFINITY;

    Candidate own = own_best(x);
    for (Index rank = 0; rank < ids.cols; ++rank) {
      const Candidate best = block_reduce(own, Best());
      const bool exists = best.id != INT_MAX;
      if (threadIdx.x == 0) {
        ids(row, rank) = exists ? best.id : kNoRow;
        log_probs(row, rank) = softmax.log_probability(best.value);
      }
      if (exists && best.id == own.id) {
        x[best.id] = -INFINITY;
        own = own_best(x);
      }
    }
  }
};

}  // namespace

void CudaBackend::softmax_loss(const SoftmaxLoss& args) {
  for_rows(queue_, "computing the loss", args.logits.rows, args.logits.cols / kLogitsPerThread,
           LossOfRow{args});
}

void CudaBackend::top_k(const TopK& args) {
  for_rows(queue_, "choosing the best words", args.logits.rows, args.logits.cols / kLogitsPerThread,
           BestOfRow{args});
}

}  // namespace onmt::cuda
