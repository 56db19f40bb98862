// The loss over rows of logits: a block for each row, of any width.
#include "cuda/backend.h"
#include "cuda/vectors.cuh"

namespace onmt::cuda {
namespace {

constexpr Index kLogitsPerThread = 8;

// `mean` is that of the logits under the smoothing distribution.
__device__ void write_results(const SoftmaxLoss& loss, Index row, const Softmax& softmax,
                              float gold, float mean) {
  if (threadIdx.x > 0) return;
  const bool counts = loss.targets[row] != kNoRow;
  const float nll = -softmax.log_probability(gold);
  const float smoothed =
      (1 - loss.smoothing) * nll - loss.smoothing * softmax.log_probability(mean);
  loss.results(row, loss.kLoss) = counts ? loss.weight * smoothed : 0.F;
  loss.results(row, loss.kNegativeLogLikelihood) = counts ? nll : 0.F;
  loss.results(row, loss.kIsCorrect) = counts && gold == softmax.max ? 1.F : 0.F;
}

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

    write_results(*this, row, softmax, gold, mean);
  }
};

// It reads the logits twice: for an online softmax, and for the gradient.
struct LossOfVectors : MixedLoss {
  __device__ void operator()(Index row) const {
    const Index size = loss.logits.cols, target = loss.targets[row];
    float max = -FLT_MAX, sum = 0, total = 0, gold = 0;
    Block().each(logits.cols / kVectorCols, [&](Index vector) {
      const Index col = vector * kVectorCols;
      const Vector x = Vector::load(logits, row, col);
      const float old_max = max;
      Vector::each([&](int i) { max = col + i < size ? fmaxf(max, x.at[i]) : max; });
      sum *= expf(old_max - max);
      Vector::each([&](int i) {
        if (col + i >= size) return;
        sum += expf(x.at[i] - max);
        total += x.at[i];
        if (col + i == target) gold = x.at[i];
      });
    });
    const Softmax softmax = Softmax::of_parts(max, sum);
    write_results(loss, row, softmax, block_reduce(gold, Sum()),
                  block_reduce(total, Sum()) / float(size));
    if (!loss.wants_gradient) return;

    const float scale = loss.gradient_scale(), share = 1 / softmax.sum,
                prior = loss.smoothing / float(size);
    Block().each(logits.cols / kVectorCols, [&](Index vector) {
      const Index col = vector * kVectorCols;
      Vector x = Vector::load(logits, row, col);
      Vector::each([&](int i) {
        const float wanted = prior + (col + i == target ? 1 - loss.smoothing : 0.F);
        x.at[i] = col + i < size && target != kNoRow
                      ? scale * (expf(x.at[i] - softmax.max) * share - wanted)
                      : 0.F;
      });
      x.store(logits, row, col);
    });
  }
};

}  // namespace

void CudaBackend::softmax_loss(const SoftmaxLoss& args) {
  for_rows(queue_, "computing the loss", args.logits.rows, args.logits.cols / kLogitsPerThread,
           LossOfRow{args});
}

void CudaBackend::mixed_loss(const MixedLoss& args) {
  for_rows(queue_, "computing the loss", args.logits.rows, args.logits.cols / kVectorCols,
           LossOfVectors{args});
}

}  // namespace onmt::cuda
