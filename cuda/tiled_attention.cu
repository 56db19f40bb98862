// Multi-head attention on tensor cores, after FlashAttention-2 (Dao, 2023). A block of two warps
// holds 32 queries and 32 keys of one head in shared memory, and each warp computes 16 rows.
// Forward keeps an online softmax from one tile of keys to the next. Backward gives a block a whole
// head of one sentence, so that it needs no atomics. A head is padded with zeros to kHead columns.
#include "cuda/backend.h"
#include "cuda/tiles.cuh"

namespace onmt::cuda {
namespace {

constexpr int kTileRows = 32;
constexpr int kWarpRows = 16;
constexpr int kTileThreads = kTileRows / kWarpRows * kWarp;

using WeightTile = Tile<kTileRows>;

// The rows of one tile: entries of a group's line in a row table, from `first` on.
struct TileRows {
  const std::int32_t* rows;
  int count;  // Of the whole line.
  int first = 0;

  __device__ TileRows(Ids table, Index group)
      : rows(table.row(group)), count(int(sequence_length(table, group))) {}

  __device__ bool has(int r) const { return first + r < count; }
  __device__ Index operator[](int r) const { return rows[first + r]; }
};

// One head of one group.
struct HeadOfGroup {
  const MultiHeadAttention& plan;
  Index group;
  int head;
  int size = int(plan.head_size());
  float scale = plan.scale();
  TileRows queries{plan.query_rows, group};
  TileRows keys{plan.key_rows, group};

  // The number of keys that row r of the tile of queries attends to.
  __device__ int visible(int r) const {
    return queries.has(r) ? int(plan.visible(queries.first + r, queries.count, keys.count)) : 0;
  }
  __device__ int visible_to_any() const {
    return visible(queries.has(kTileRows - 1) ? kTileRows - 1 : queries.count - queries.first - 1);
  }
  __device__ Index bias_row(int r, int key) const {
    return plan.bias_row(plan.position(queries.first + r, queries.count, keys.count), key);
  }

  template <int kHead>
  __device__ void load(const Tensor& from, const TileRows& rows, Tile<kHead> to) const {
    constexpr int kVectors = kHead / kVectorCols;
#pragma unroll
    for (int first = 0; first < kTileRows * kVectors; first += kTileThreads) {
      const int r = (first + int(threadIdx.x)) / kVectors;
      const int col = (first + int(threadIdx.x)) % kVectors * kVectorCols;
      store_16_bytes(to.at(r, col), rows.has(r) && col < size
                                        ? load_16_bytes(bf16_at(from, rows[r], head * size + col))
                                        : uint4{});
    }
  }

  // Writes this warp's rows.
  template <int kCols>
  __device__ void store(TileSums<kCols>& sums, const Tensor& to, const TileRows& rows,
                        int first_col = 0, bool accumulate = false) const {
    sums.each_pair([&](int half, int col, float a, float b) {
      const int r = warp() * kWarpRows + sums.row_of(half);
      if (!rows.has(r) || first_col + col >= size) return;
      auto& pair =
          *reinterpret_cast<std::uint32_t*>(bf16_at(to, rows[r], head * size + first_col + col));
      pair = accumulate ? bf16_pair(a + first_of(pair), b + second_of(pair)) : bf16_pair(a, b);
    });
  }
};

// What a lane knows of one of its two queries.
struct LaneQuery {
  int r;
  int visible;
  std::uint32_t seed;

  __device__ LaneQuery(const HeadOfGroup& h, int half)
      : r(warp() * kWarpRows + TileSums<kTileRows>::row_of(half)),
        visible(h.visible(r)),
        seed(visible > 0 && h.plan.rate > 0 ? h.plan.dropout_seed(h.queries[r], h.head) : 0) {}

  // These two are for the key in column `col` of the tile.
  __device__ float score(const HeadOfGroup& h, int col, float product) const {
    const int key = h.keys.first + col;
    if (key >= visible) return -INFINITY;
    return product * h.scale +
           (h.plan.score_bias ? h.plan.score_bias(h.bias_row(r, key), h.head) : 0.F);
  }
  __device__ float dropout_factor(const HeadOfGroup& h, int col) const {
    const float rate = h.plan.rate;
    if (rate == 0) return 1;
    return formulas::random_24_bits(seed, h.keys.first + col) >= formulas::dropout_threshold(rate)
               ? 1 / (1 - rate)
               : 0.F;
  }
};

template <int kHead>
struct AttendInTiles : TiledAttention {
  static constexpr std::size_t kSharedBytes =
      sizeof(Bf16Bits) * (3 * Tile<kHead>::kSize + WeightTile::kSize);

  __host__ __device__ Index query_tiles() const {
    return (plan.query_rows.cols + kTileRows - 1) / kTileRows;
  }
  Index blocks() const { return plan.query_rows.rows * plan.heads * query_tiles(); }

  __device__ void append(const HeadOfGroup& h) const {
    const int col = int(threadIdx.x) * kVectorCols;
    if (col >= h.size) return;
    const Bf16Bits* from = bf16_at(appended, h.queries[0], h.head * h.size + col);
    const Index last = h.keys[h.keys.count - 1];
    store_16_bytes(bf16_at(forward.keys, last, h.head * h.size + col), load_16_bytes(from));
    store_16_bytes(bf16_at(forward.values, last, h.head * h.size + col),
                   load_16_bytes(from + appended.cols / 2));
  }

  __device__ void operator()(Index block) const {
    HeadOfGroup h{plan, block / query_tiles() / plan.heads,
                  int(block / query_tiles() % plan.heads)};
    h.queries.first = int(block % query_tiles()) * kTileRows;
    if (!h.queries.has(0)) return;
    const Tile<kHead> q{reinterpret_cast<Bf16Bits*>(dynamic_shared_floats())};
    const Tile<kHead> k{q.data + q.kSize}, v{k.data + k.kSize};
    const WeightTile weights{v.data + v.kSize};
    const LaneQuery own[2] = {{h, 0}, {h, 1}};
    if (appended.data != nullptr) append(h);
    h.load(forward.queries, h.queries, q);

    TileSums<kHead> output;
    float max[2] = {-FLT_MAX, -FLT_MAX}, sum[2] = {};
    for (const int end = h.visible_to_any(); h.keys.first < end; h.keys.first += kTileRows) {
      __syncthreads();
      h.load(forward.keys, h.keys, k);
      h.load(forward.values, h.keys, v);
      __syncthreads();
      TileSums<kTileRows> scores;
      scores.add_product<kHead>(q.from_row(warp() * kWarpRows), k);
      const float old_max[2] = {max[0], max[1]};
      scores.each_pair([&](int half, int col, float& a, float& b) {
        a = own[half].score(h, col, a);
        b = own[half].score(h, col + 1, b);
        max[half] = fmaxf(max[half], fmaxf(a, b));
      });
      float rescale[2];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        max[half] = reduce_row(max[half], Max());
        rescale[half] = expf(old_max[half] - max[half]);
        sum[half] *= rescale[half];
      }
      scores.each_pair([&](int half, int col, float a, float b) {
        a = expf(a - max[half]);
        b = expf(b - max[half]);
        sum[half] += a + b;
        weights.pair(own[half].r, col) = bf16_pair(a * own[half].dropout_factor(h, col),
                                                   b * own[half].dropout_factor(h, col + 1));
      });
      output.each_pair([&](int half, int, float& a, float& b) {
        a *= rescale[half];
        b *= rescale[half];
      });
      __syncthreads();
      output.template add_product<kTileRows>(weights.from_row(warp() * kWarpRows), v.transposed());
    }

    float share[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float total = reduce_row(sum[half], Sum());
      share[half] = 1 / total;
      if (h.queries.has(own[half].r) && lane() % 4 == 0)
        plan.log_sum_exp(h.queries[own[half].r], h.head) = max[half] + logf(total);
    }
    output.each_pair([&](int half, int, float& a, float& b) {
      a *= share[half];
      b *= share[half];
    });
    h.store(output, forward.output, h.queries);
  }
};

template <int kHead>
struct AttendInTilesBackward : TiledAttention {
  static constexpr int kDiagonals = 2 * kTileRows - 1;
  static constexpr std::size_t kSharedBytes =
      sizeof(Bf16Bits) * (4 * Tile<kHead>::kSize + 2 * WeightTile::kSize) +
      sizeof(float) * kDiagonals;

  // A few long sentences would leave most of the GPU idle. Then a head is split: a block takes one
  // tile of keys and writes their gradient, or does that for one tile of queries.
  Index key_tiles = 0;
  Index parts = 1;

  AttendInTilesBackward(const TiledAttention& args, int multiprocessors) : TiledAttention(args) {
    if (plan.score_bias || plan.key_rows.cols <= kTileRows ||
        blocks() >= Index{8} * multiprocessors)
      return;
    key_tiles = ceil_div(plan.key_rows.cols, kTileRows);
    parts = key_tiles + ceil_div(plan.query_rows.cols, kTileRows);
  }
  Index blocks() const { return plan.query_rows.rows * plan.heads * parts; }

  // The product of a query's output and its gradient, which the softmax's gradient subtracts.
  __device__ float expected_grad(const HeadOfGroup& h, int r) const {
    float sum = 0;
    for (int col = lane() % 4 * kVectorCols; h.queries.has(r) && col < h.size;
         col += 4 * kVectorCols)
      sum += Vector::load(forward.output, h.queries[r], h.head * h.size + col)
                 .dot(Vector::load(grads.output, h.queries[r], h.head * h.size + col));
    return reduce_row(sum, Sum());
  }

  // All scores on a diagonal of the tile have one bias, and so have the far diagonals together.
  __device__ void add_bias_grads(const HeadOfGroup& h, WeightTile score_grads, float* sums) const {
    const int diagonal = int(threadIdx.x);
    const auto row_of = [&](int d) { return h.bias_row(kTileRows - 1, h.keys.first + d); };
    float sum = 0;
    for (int r = 0; r < kTileRows; ++r)
      if (const int col = r + diagonal - (kTileRows - 1); col >= 0 && col < kTileRows)
        sum += first_of(*score_grads.at(r, col));
    if (diagonal < kDiagonals) sums[diagonal] = sum;
    __syncthreads();
    if (diagonal >= kDiagonals || (diagonal > 0 && row_of(diagonal - 1) == row_of(diagonal)))
      return;
    for (int d = diagonal + 1; d < kDiagonals && row_of(d) == row_of(diagonal); ++d) sum += sums[d];
    plan.score_bias_grads(h.group, row_of(diagonal) * plan.heads + h.head) += sum / h.scale;
  }

  __device__ void operator()(Index block) const {
    HeadOfGroup h{plan, block / parts / plan.heads, int(block / parts % plan.heads)};
    const auto part = int(block % parts);
    const bool takes_keys = parts == 1 || part < key_tiles, takes_queries = part >= key_tiles;
    const int first_query = takes_keys ? 0 : int(part - key_tiles) * kTileRows;
    const int query_end = takes_keys ? h.queries.count : first_query + 1;
    h.keys.first = takes_queries ? 0 : part * kTileRows;
    const int key_end = takes_queries ? h.keys.count : h.keys.first + 1;
    const Tile<kHead> q{reinterpret_cast<Bf16Bits*>(dynamic_shared_floats())};
    const Tile<kHead> k{q.data + q.kSize}, v{k.data + k.kSize}, output_grad{v.data + v.kSize};
    const WeightTile weights{output_grad.data + q.kSize},
        score_grads{weights.data + WeightTile::kSize};
    const int own_rows = warp() * kWarpRows;

    for (; h.keys.first < key_end && h.keys.has(0); h.keys.first += kTileRows) {
      __syncthreads();
      h.load(forward.keys, h.keys, k);
      h.load(forward.values, h.keys, v);
      TileSums<kHead> key_grad, value_grad;
      for (h.queries.first = first_query; h.queries.first < query_end && h.queries.has(0);
           h.queries.first += kTileRows) {
        if (h.visible_to_any() <= h.keys.first) continue;
        __syncthreads();
        h.load(forward.queries, h.queries, q);
        h.load(grads.output, h.queries, output_grad);
        __syncthreads();
        differentiate_scores(h, q.from_row(own_rows), k, output_grad.from_row(own_rows), v, weights,
                             score_grads);
        __syncthreads();
        if (takes_keys) {
          value_grad.template add_product<kTileRows>(weights.transposed().from_row(own_rows),
                                                     output_grad.transposed());
          key_grad.template add_product<kTileRows>(score_grads.transposed().from_row(own_rows),
                                                   q.transposed());
        }
#pragma unroll 1
        for (int col = 0; takes_queries && col < kHead; col += kTileRows) {
          TileSums<kTileRows> query_grad;
          query_grad.add_product<kTileRows>(score_grads.from_row(own_rows),
                                            k.transposed().from_row(col));
          h.store(query_grad, grads.queries, h.queries, col, /*accumulate=*/h.keys.first > 0);
        }
        if (plan.score_bias)
          add_bias_grads(h, score_grads,
                         reinterpret_cast<float*>(score_grads.data + WeightTile::kSize));
      }
      if (!takes_keys) continue;
      h.store(key_grad, grads.keys, h.keys);
      h.store(value_grad, grads.values, h.keys);
    }
  }

  // Writes this warp's rows of the weights after dropout, and of the gradient of query . key.
  __device__ void differentiate_scores(const HeadOfGroup& h, Tile<kHead> q, Tile<kHead> k,
                                       Tile<kHead> output_grad, Tile<kHead> v, WeightTile weights,
                                       WeightTile score_grads) const {
    const LaneQuery own[2] = {{h, 0}, {h, 1}};
    float log_sum_exp[2], expected[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int r = own[half].r;
      log_sum_exp[half] = h.queries.has(r) ? plan.log_sum_exp(h.queries[r], h.head) : 0.F;
      expected[half] = expected_grad(h, r);
    }
    TileSums<kTileRows> scores, weight_grads;
    scores.add_product<kHead>(q, k);
    weight_grads.add_product<kHead>(output_grad, v);
#pragma unroll
    for (int n = 0; n < kTileRows / 8; ++n) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int col = 8 * n + 2 * (lane() % 4);
        float weight[2], grad[2];
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          const float probability =
              expf(own[half].score(h, col + i, scores.at[n][2 * half + i]) - log_sum_exp[half]);
          weight[i] = probability * own[half].dropout_factor(h, col + i);
          grad[i] = h.scale *
                    (weight[i] * weight_grads.at[n][2 * half + i] - probability * expected[half]);
        }
        weights.pair(own[half].r, col) = bf16_pair(weight[0], weight[1]);
        score_grads.pair(own[half].r, col) = bf16_pair(grad[0], grad[1]);
      }
    }
  }
};

// For attention to the source, which has neither a mask nor a bias.
struct MeanWeightOfHeads : TiledAttention {
  __device__ void operator()(Index query, Index key) const {
    const Index group = query / plan.query_rows.cols;
    const Index row = plan.query_rows(group, query % plan.query_rows.cols);
    if (row == kNoRow) return;
    const Index key_row = key < plan.key_rows.cols ? plan.key_rows(group, key) : kNoRow;
    float sum = 0;
    for (Index head = 0; key_row != kNoRow && head < plan.heads; ++head) {
      float product = 0;
      for (Index col = head * plan.head_size(); col < (head + 1) * plan.head_size();
           col += kVectorCols)
        product +=
            Vector::load(forward.queries, row, col).dot(Vector::load(forward.keys, key_row, col));
      sum += expf(product * plan.scale() - plan.log_sum_exp(row, head));
    }
    plan.mean_weights(row, key) = sum / float(plan.heads);
  }
};

template <class Body>
__global__ void __launch_bounds__(kTileThreads, 1) tile_kernel(Loop<Body> loop) {
  for (Index block = blockIdx.x; block < loop.rows; block += gridDim.x) {
    loop.body(block);
    __syncthreads();  // The next turn reuses the tiles.
  }
}

template <template <int> class Body, class... More>
void launch_tiles(const Queue& queue, const char* doing, const TiledAttention& args, More... more) {
  const auto run = [&](const auto& body) {
    using Chosen = std::decay_t<decltype(body)>;
    const auto blocks = unsigned(std::min<Index>(body.blocks(), 1 << 20));
    if (blocks > 0)
      launch(queue, doing, tile_kernel<Chosen>, {{blocks}, {kTileThreads}, Chosen::kSharedBytes},
             {body, body.blocks(), 0});
  };
  const Index size = args.plan.head_size();
  if (size <= 32) return run(Body<32>{args, more...});
  if (size <= 64) return run(Body<64>{args, more...});
  run(Body<TiledAttention::kMaxHeadSize>{args, more...});
}

}  // namespace

void CudaBackend::tiled_attention(const TiledAttention& args) {
  launch_tiles<AttendInTiles>(queue_, "attending", args);
  if (const Floats means = args.plan.mean_weights)
    for_elements(queue_, "attending", args.plan.query_rows.size(), means.cols,
                 MeanWeightOfHeads{args});
}

void CudaBackend::tiled_attention_backward(const TiledAttention& args) {
  launch_tiles<AttendInTilesBackward>(queue_, "computing attention's gradient", args,
                                      queue_.limits().multiprocessors);
}

}  // namespace onmt::cuda
