// The cases of the recurrent, Transformer and CRF kernels.
#include <algorithm>
#include <array>
#include <numeric>

#include "onmt/checks/kernel_checks.h"

namespace onmt::checks {
namespace {

// Deals `rows` rows out, in a random order, to sequences of those lengths. Some may be left over.
Ids shuffled_table(Workbench& bench, std::span<const Index> lengths, Index rows) {
  std::vector<std::int32_t> order = bench.permutation(rows);
  const Index width = std::ranges::max(lengths) + 1;
  std::vector<std::int32_t> table(lengths.size() * width, kNoRow);
  for (Index s = 0, taken = 0; s < std::ssize(lengths); ++s) {
    std::copy_n(order.begin() + taken, lengths[s], table.begin() + s * width);
    taken += lengths[s];
  }
  return bench.ids(table, width);
}

// Four lengths that sum to about `rows` tokens: half of them, none, one, and a third.
std::array<Index, 4> uneven_lengths(Index rows) {
  return {rows / 2, 0, std::min<Index>(rows, 1), rows / 3};
}

void ssru(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  for (const bool is_first : {true, false}) {
    const Ssru args{.gates = bench.uniform(rows + 1, 2 * cols, -3, 3),
                    .sequences = shuffled_table(bench, uneven_lengths(rows), rows + 1),
                    .previous = is_first ? Floats{} : bench.uniform(4, cols),
                    .cells = bench.uniform(rows + 1, cols),
                    .hidden = bench.uniform(rows + 1, cols),
                    .hidden_grad = bench.uniform(rows + 1, cols),
                    .gates_grad = bench.uniform(rows + 1, 2 * cols)};
    bench.backend().ssru(args);
    bench.backend().ssru_backward(args);
  }
}

void arc_scores(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  const Ids table = shuffled_table(bench, uneven_lengths(rows), rows + 1);
  const auto vectors = [&, rows = rows, cols = cols] { return bench.uniform(rows + 1, cols); };
  const ArcScores args{vectors(),
                       vectors(),
                       table,
                       bench.uniform(rows + 1, table.cols),
                       bench.uniform(rows + 1, table.cols),
                       vectors(),
                       vectors()};
  bench.backend().arc_scores(args);
  bench.backend().arc_scores_backward(args);
}

void rnn_cell(Workbench& bench, Size size) {
  using enum CellType;
  const auto [rows, cols] = size;
  for (const CellType type : {lstm, gru, relu, tanh})
    for (const bool is_first : {true, false}) {
      const float range = is_first && type == lstm ? 200 : 3;  // Saturated gates too.
      const auto made_if = [&, rows = rows, cols = cols](bool is_needed) {
        return is_needed ? bench.uniform(rows, cols) : Floats{};
      };
      const bool has_previous = !is_first && type <= gru;
      RnnCell cell{.type = type,
                   .gates = bench.uniform(rows, gate_blocks(type) * cols, -range, range),
                   .previous = made_if(has_previous),
                   .cell = type == lstm ? bench.output(rows, cols) : Floats{},
                   .hidden = bench.output(rows, cols),
                   .previous_grad = made_if(has_previous),
                   .cell_grad = made_if(type == lstm),
                   .hidden_grad = made_if(true),
                   .clip = is_first ? 0.F : 0.25F,
                   .loss_scale = rows % 2 == 1 ? bench.uniform(1, 1, 2, 3) : Floats{}};
      if (has_previous && type == lstm && cols % 2 == 1) cell.previous_grad = cell.cell_grad;
      bench.backend().rnn_cell(cell);
      bench.backend().rnn_cell_backward(cell);
    }
}

void layer_norm(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  const float scale = cols > 1 ? 1 : 0;  // One column's deviation is all epsilon, which magnifies.
  for (const bool is_rms : {false, true}) {
    const LayerNorm args{.input = bench.uniform(rows, cols, is_rms ? 0.5 : -1, 3),
                         .gain = bench.uniform(1, cols, -scale, scale),
                         .bias = is_rms ? Floats{} : bench.uniform(1, cols),
                         .output = bench.output(rows, cols),
                         .statistics = bench.output(rows, 2),
                         .epsilon = is_rms ? 0.1F : 1e-6F,
                         .is_rms = is_rms,
                         .output_grad = bench.uniform(rows, cols),
                         .input_grad = bench.uniform(rows, cols),
                         .gain_grad = bench.uniform(1, cols),
                         .bias_grad = is_rms ? Floats{} : bench.uniform(1, cols)};
    bench.backend().layer_norm(args);
    bench.backend().layer_norm_backward(args);
  }
}

void rotate(Workbench& bench, Size size) {
  for (const bool is_inverse : {false, true})
    bench.backend().rotate({bench.uniform(size.rows, 6 * size.cols),
                            bench.uniform(5, 2 * size.cols), bench.random_ids(size.rows, 0, 5),
                            is_inverse});
}

// size.rows is the number of queries, and size.cols the head size.
void head_attention(Workbench& bench, Size size) {
  constexpr Index kHeads = 2;
  const Index rows = size.rows;
  const Index cols = kHeads * size.cols;
  for (const bool is_causal : {false, true}) {
    const std::array<Index, 4> queries = uneven_lengths(rows);
    const std::array<Index, 4> keys = {queries[0], 2, 70, is_causal ? queries[3] + 1 : 1};
    const Index key_rows = std::accumulate(keys.begin(), keys.end(), Index{1});
    const Ids key_table = shuffled_table(bench, keys, key_rows);
    const Floats bias = size.cols % 2 == 1 ? bench.uniform(7, kHeads) : Floats{};
    MultiHeadAttention args{.queries = bench.uniform(rows, cols, -2, 2),
                            .keys = bench.uniform(key_rows, cols, -2, 2),
                            .values = bench.uniform(key_rows, cols),
                            .query_rows = shuffled_table(bench, queries, rows),
                            .key_rows = key_table,
                            .heads = kHeads,
                            .is_causal = is_causal,
                            .output = bench.output(rows, cols),
                            .log_sum_exp = bench.output(rows, kHeads),
                            .noise_keys = bench.random_ids(rows, -(1 << 30), 1 << 30),
                            .site = 5,
                            .rate = is_causal ? 0.3F : 0.F,
                            .output_grad = bench.uniform(rows, cols),
                            .queries_grad = bench.uniform(rows, cols),
                            .keys_grad = bench.uniform(key_rows, cols),
                            .values_grad = bench.uniform(key_rows, cols),
                            .score_scale = bias ? 0.125F : 0.F,
                            .score_bias = bias,
                            .score_bias_grads = bias ? bench.uniform(4, bias.size()) : Floats{}};
    bench.backend().head_attention(args);
    bench.backend().head_attention_backward(args);
    // The same in inference.
    args.output = bench.output(rows, cols);
    args.log_sum_exp = bench.output(rows, kHeads);
    args.mean_weights = is_causal ? Floats{} : bench.output(rows, key_table.cols);
    args.rate = 0;
    args.output_grad = {};
    bench.ignore(args.log_sum_exp);
    bench.backend().head_attention(args);
  }
}

void crf_loss(Workbench& bench, Size size) {
  const auto [rows, tags] = size;
  for (const bool is_training : {true, false}) {
    const float range = is_training ? 3 : 100;
    const CrfLoss args{.scores = bench.uniform(rows, tags, -range, range),
                       .transitions = bench.uniform(tags + 2, tags, -2, 2),
                       .sentences = shuffled_table(bench, uneven_lengths(rows), rows),
                       .targets = bench.random_ids(rows, 0, tags),
                       .results = bench.output(rows, SoftmaxLoss::kColumns),
                       .scores_grad = is_training ? bench.uniform(rows, tags) : Floats{},
                       .transitions_grad = bench.uniform(tags + 2, tags),
                       .loss_scale = rows % 2 == 1 ? bench.uniform(1, 1, 2, 3) : Floats{},
                       .factors = bench.output(2 * tags + 2, tags),
                       .forward = bench.output(rows, tags),
                       .backward = bench.output(rows, tags)};
    bench.backend().crf_loss(args);
    for (const Floats& scratch : {args.factors, args.forward, args.backward}) bench.ignore(scratch);
  }
}

}  // namespace

std::vector<KernelCheck> sequence_checks() {
  return {
      {"rnn_cell", rnn_cell, {{kLongBatch.rows, 1}}},
      {"ssru", ssru},
      {"arc_scores", arc_scores},
      {"layer_norm", layer_norm, {{3, 2100}}},
      {"rotate", rotate, {{kLongBatch.rows, 1}}},
      {"head_attention", head_attention, {{2, 600}, {6, 32}, {9, 48}}},
      {"crf_loss", crf_loss, {{600, 3}}},
  };
}

}  // namespace onmt::checks
