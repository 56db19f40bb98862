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

// With d = x - y, the two divergences sum to E_p[d] - E_q[d].
struct LossOfTwins : TwinLoss {
  __device__ float prior(Index i) const {
    return loss.shares ? loss.shares(0, i) : 1 / float(loss.logits.cols);
  }

  __device__ void operator()(Index pair) const {
    float* x = loss.logits.row(2 * pair);
    float* y = loss.logits.row(2 * pair + 1);
    const Index size = loss.logits.cols, target = loss.targets[2 * pair];
    for (Index i = 0; threadIdx.x == 0 && i < Index{2} * loss.kColumns; ++i)
      loss.results(2 * pair + i % 2, i / 2) = divergences(2 * pair + i % 2, i / 2) = 0;
    if (target == kNoRow) return Block().each(size, [&](Index i) { x[i] = y[i] = 0; });

    const float x_gold = x[target], y_gold = y[target];  // Before the barriers, as above.
    const Softmax p(x, size), q(y, size);
    const auto sum = [&](const auto& term) { return Block().sum(size, term); };
    const auto difference = [&](Index i) { return (x[i] - p.max) - (y[i] - q.max); };
    const float x_mean = sum([&](Index i) { return prior(i) * x[i]; });
    const float y_mean = sum([&](Index i) { return prior(i) * y[i]; });
    const float under_p = sum([&](Index i) { return p.probability(x[i]) * difference(i); });
    const float under_q = sum([&](Index i) { return q.probability(y[i]) * difference(i); });
    if (threadIdx.x == 0) {
      write_results(2 * pair, {p.max, x_mean, x_gold, p.sum}, under_p - under_q);
      write_results(2 * pair + 1, {q.max, y_mean, y_gold, q.sum}, under_p - under_q);
    }
    Block().each(size, [&](Index i) {
      const float a = p.probability(x[i]), b = q.probability(y[i]), d = difference(i);
      const float wanted = loss.smoothing * prior(i) + (i == target ? 1 - loss.smoothing : 0.F);
      x[i] = loss.gradient_scale() * (a - wanted + consistency * (a * (d - under_p) + a - b));
      y[i] = loss.gradient_scale() * (b - wanted + consistency * (b * (under_q - d) + b - a));
    });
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

void CudaBackend::twin_loss(const TwinLoss& args) {
  for_rows(queue_, "computing the consistency loss", args.count(),
           args.loss.logits.cols / kLogitsPerThread, LossOfTwins{args});
}

void CudaBackend::mixed_loss(const MixedLoss& args) {
  for_rows(queue_, "computing the loss", args.logits.rows, args.logits.cols / kVectorCols,
           LossOfVectors{args});
}

}  // namespace onmt::cuda
