// The best words of each row of logits. The plain kernel gives a row to one block. The split one
// gives it to many, which read it once, and then merges their candidates.
#include <climits>

#include "cuda/backend.h"
#include "cuda/vectors.cuh"

namespace onmt::cuda {
namespace {

constexpr int kPartThreads = 128;
constexpr Index kPartCols = kPartThreads * kVectorCols;
constexpr Index kMaxSplitRanks = 64;

// Calls found(rank, candidate) on one thread. Each thread keeps the best of its own elements, and
// after each round only the winning thread rescans. The elements are destroyed.
template <class Found>
__device__ void find_best(float* x, Index count, Index ranks, const Found& found) {
  const auto own_best = [&] {
    Candidate best{-INFINITY, INT_MAX};
    Block().each(count, [&](Index i) {
      if (x[i] > best.value) best = {x[i], int(i)};
    });
    return best;
  };
  Candidate own = own_best();
  for (Index rank = 0; rank < ranks; ++rank) {
    const Candidate best = block_reduce(own, Best());
    if (threadIdx.x == 0) found(rank, best);
    if (best.id == INT_MAX || best.id != own.id) continue;
    x[best.id] = -INFINITY;
    own = own_best();
  }
}

struct BestOfRow : TopK {
  __device__ void operator()(Index row) const {
    float* x = logits.row(row);
    const Softmax softmax(x, logits.cols);
    if (log_sum_exp && threadIdx.x == 0) log_sum_exp[row] = -softmax.log_probability(0);
    for (Index i = 0; i < banned.rows; ++i)
      if (banned[i] % blockDim.x == threadIdx.x) x[banned[i]] = -INFINITY;
    find_best(x, logits.cols, ids.cols, [&](Index rank, Candidate best) {
      ids(row, rank) = best.id != INT_MAX ? best.id : kNoRow;
      log_probs(row, rank) = softmax.log_probability(best.value);
    });
  }
};

struct SplitTopK : TopK {
  Floats maxima;  // These two are [rows, parts]: the softmax of each part.
  Floats sums;
  Floats values;  // These two are [rows, parts * k]: the candidates, best first within a part.
  Ids words;
};

struct BestOfPart : SplitTopK {
  __device__ void operator()(Index block) const {
    const Index row = block / sums.cols, part = block % sums.cols;
    const auto col = int(part * kPartCols + threadIdx.x * kVectorCols);
    Vector x = col < logits.cols ? Vector::load(logits, row, col) : Vector{};
    float max = -FLT_MAX, sum = 0;
    Vector::each([&](int i) {
      if (col + i >= logits.cols) x.at[i] = -INFINITY;
      max = fmaxf(max, x.at[i]);
    });
    Vector::each([&](int i) { sum += expf(x.at[i] - max); });
    const Softmax softmax = Softmax::of_parts(max, sum);
    if (threadIdx.x == 0) {
      maxima(row, part) = softmax.max;
      sums(row, part) = softmax.sum;
    }

    const auto remove = [&](int id) {
      Vector::each([&](int i) { x.at[i] = col + i == id ? -INFINITY : x.at[i]; });
    };
    for (Index i = 0; i < banned.rows; ++i) remove(banned[i]);
    for (Index rank = 0; rank < ids.cols; ++rank) {
      Candidate best{-INFINITY, INT_MAX};
      Vector::each([&](int i) {
        if (x.at[i] > best.value) best = {x.at[i], col + i};
      });
      best = block_reduce(best, Best());
      remove(best.id);
      if (threadIdx.x > 0) continue;
      values(row, part * ids.cols + rank) = best.value;
      words(row, part * ids.cols + rank) = best.id;
    }
  }
};

// Of equal candidates the earlier one has the lower id, so ties fall as in the plain kernel.
struct MergeParts : SplitTopK {
  __device__ void operator()(Index row) const {
    const float max = Block().max(sums.cols, [&](Index i) { return maxima(row, i); });
    const Softmax softmax(max, Block().sum(sums.cols, [&](Index i) {
      return sums(row, i) * expf(maxima(row, i) - max);
    }));
    if (log_sum_exp && threadIdx.x == 0) log_sum_exp[row] = -softmax.log_probability(0);
    find_best(values.row(row), values.cols, ids.cols, [&](Index rank, Candidate best) {
      ids(row, rank) = best.id != INT_MAX ? words(row, best.id) : kNoRow;
      log_probs(row, rank) = softmax.log_probability(best.value);
    });
  }
};

}  // namespace

void CudaBackend::top_k(const TopK& args) {
  constexpr const char* kDoing = "choosing the best words";
  const Floats logits = args.logits;
  const Index rows = logits.rows, parts = ceil_div(logits.cols, kPartCols),
              candidates = parts * args.ids.cols;
  if (!mode().uses_split_top_k || parts < 2 || args.ids.cols > kMaxSplitRanks ||
      !fits_vectors(Floats{logits.data, rows, logits.stride}))
    return for_rows(queue_, kDoing, rows, logits.cols / kVectorCols, BestOfRow{args});

  const Index width = 2 * (parts + candidates);
  const Floats all{static_cast<float*>(queue_.scratch(rows * width * Index(sizeof(float)))), rows,
                   width};
  const SplitTopK split{
      args,
      all.columns(0, parts),
      all.columns(parts, parts),
      all.columns(2 * parts, candidates),
      {reinterpret_cast<std::int32_t*>(all.data + width - candidates), rows, candidates, width}};
  for_rows(queue_, kDoing, rows * parts, kPartThreads, BestOfPart{split});
  for_rows(queue_, kDoing, rows, candidates / 4, MergeParts{split});
}

}  // namespace onmt::cuda
