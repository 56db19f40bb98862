#include "onmt/checks/fast_paths.h"

#include <cmath>

#include "onmt/base/log.h"
#include "onmt/checks/gradient_check.h"
#include "onmt/checks/kernel_checks.h"
#include "onmt/checks/tiny_model.h"
#include "onmt/ops/recurrent.h"

namespace onmt::checks {
namespace {

// Runs a recurrent layer forward and backward, and returns its states and its gates' gradient.
std::vector<float> run_layer(Backend& backend, CellType cell, Index units, Index slots) {
  const Layout layout = Layout::rectangular(slots, 6);
  ParameterStore store(backend);
  const Parameter& weight = store.weight("hidden_weight", weight_blocks(cell) * units, units);
  store.initialize((gate_blocks(cell) > 1 ? 2 : 1) / std::sqrt(double(units)), 1);
  store.allocate_gradients(0);

  Workbench bench(backend);
  const Floats gates = bench.uniform(layout.rows(), gate_blocks(cell) * units);
  const Floats output_grad = bench.uniform(layout.rows(), units);
  Context ctx(backend, Context::Mode::training);
  const RnnState states =
      rnn_sequence(ctx, {cell, &weight}, {gates, gates}, layout, {.reads_cells = true});
  ctx.on_backward([&](Backend&) {
    for (const Var& state : {states.hidden, states.cell}) {
      if (!state) continue;
      backend.move_rows({.from = output_grad, .to = state.grad});
      backend.move_rows({.from = state.value, .to = bench.output(layout.rows(), units)});
    }
  });
  ctx.backward();
  return bench.read_back();
}

std::vector<float> take_gradients(const ParameterStore& store) {
  std::vector<float> all;
  for (const ParameterStore::Segment& segment : store.segments()) {
    const std::vector<float> gradient = download(store.backend(), segment.gradient);
    all.insert(all.end(), gradient.begin(), gradient.end());
    clear(store.backend(), segment.gradient);
  }
  return all;
}

// Turns persistent kernels off until the end of its scope.
class NoPersistentKernels {
 public:
  explicit NoPersistentKernels(Backend& backend) : backend_(backend) {
    backend.set_persistent_kernels(false);
  }
  NoPersistentKernels(const NoPersistentKernels&) = delete;
  NoPersistentKernels& operator=(const NoPersistentKernels&) = delete;
  ~NoPersistentKernels() { backend_.set_persistent_kernels(saved_.uses_persistent_kernels); }

 private:
  Backend& backend_;
  ExecutionMode saved_ = backend_.mode();
};

// Products with a bias and ReLU, in each pair of types that the precision has.
std::vector<float> run_epilogues(Backend& backend) {
  constexpr Index kRows = 40, kDepth = 64;
  Workbench bench(backend);
  Context ctx(backend, Context::Mode::inference);
  const auto rounded = [&](Floats from) {
    const Tensor to = ctx.bf16_scratch(from.rows, from.cols);
    backend.pointwise({.from = from, .to = to});
    return to;
  };
  const auto aligned = [&](Index rows, Index cols) {
    const Floats tensor = ctx.scratch(rows, cols);
    backend.move_rows({.from = bench.uniform(rows, cols), .to = tensor});
    return tensor;
  };
  for (const Index cols : {24, 45})
    for (const bool applies_relu : {false, true})
      backend.gemm({bench.uniform(kRows, kDepth), bench.weight(cols, kDepth, false),
                    bench.uniform(1, cols), bench.uniform(kRows, cols),
                    /*accumulate=*/!applies_relu, applies_relu});
  for (const bool is_wide : {false, true}) {
    if (backend.mode().precision != Precision::bf16) break;
    const Floats bias = aligned(1, kDepth), out = aligned(kRows, kDepth);
    const Product product{.a = rounded(aligned(kRows, kDepth)),
                          .b = rounded(aligned(kDepth, kDepth)),
                          .transposes_b = true,
                          .bias = is_wide ? Tensor(bias) : rounded(bias),
                          .out = is_wide ? Tensor(out) : rounded(out),
                          .accumulate = is_wide,
                          .applies_relu = !is_wide};
    backend.product(product);
    backend.pointwise({.from = product.out, .to = out});
    backend.move_rows({.from = out, .to = bench.output(kRows, kDepth)});
  }
  return bench.read_back();
}

std::vector<float> run_top_k(Backend& backend) {
  constexpr Index kRows = 3, kWords = 2501, kRanks = 6;
  Workbench bench(backend);
  Context ctx(backend, Context::Mode::inference);
  const Floats logits = ctx.scratch(kRows, round_up(kWords, kVectorCols)).columns(0, kWords);
  backend.move_rows({.from = bench.uniform(kRows, kWords, -9, 9), .to = logits});
  backend.top_k({logits, bench.random_ids(kWords / 5, 0, kWords), bench.output(kRows, kRanks),
                 bench.ids(std::vector<std::int32_t>(kRows * kRanks), kRanks),
                 bench.output(kRows, 1)});
  return bench.read_back();
}

// Rounding turns a few ReLUs on or off, which moves their gradients by up to 0.08. Faults move
// more.
constexpr double kBf16Tolerance = 0.2;

// Between them, these models take each size of head, and each branch of the fused kernels.
constexpr std::array kBf16Models = {
    "heads: 2, rnn_size: 16, word_vec_size: 16, transformer_ff: 24, activation: gelu, "
    "position_encoding: rotary",
    "heads: 1, rnn_size: 64, word_vec_size: 64, transformer_ff: 16, norm_position: post",
    "heads: 1, head_size: 72, rnn_size: 16, word_vec_size: 16, transformer_ff: 16, gated_ff: true, "
    "activation: silu, "
    "layer_norm: rms, position_encoding: score_bias, lora_rank: 2"};

}  // namespace

bool fits_persistent_rnn(Backend& backend, CellType cell, Index units) {
  Workbench bench(backend);
  const Layout layout = Layout::rectangular(1, 1);
  return backend.rnn_sequence({.cells = {.type = cell,
                                         .gates = bench.uniform(1, gate_blocks(cell) * units),
                                         .cell = bench.output(1, units),
                                         .hidden = bench.output(1, units)},
                               .hidden_weight = {bench.uniform(weight_blocks(cell) * units, units)},
                               .layout = &layout});
}

std::optional<std::string> check_persistent_rnn(Backend& backend, CellType cell, Index units) {
  for (const Index slots : {1, 5}) {
    const std::vector<float> actual = run_layer(backend, cell, units, slots);
    const NoPersistentKernels plain(backend);
    if (auto found = first_difference(actual, run_layer(backend, cell, units, slots),
                                      tolerance_for(backend)))
      return found;
  }
  return std::nullopt;
}

// Records a step on one batch, and replays it on another of the same shape.
std::optional<std::string> check_graphs(Backend& backend) {
  TinyModel model(backend, "{encoder_type: brnn, rnn_size: 16, word_vec_size: 8, dropout: 0.2}");
  std::vector<TokenPair> other = model.pairs();
  std::swap(other[0].source, other[1].source);
  for (TokenPair& pair : other) ++pair.noise_seed;

  Context ctx(backend, Context::Mode::training);
  PairBatch batch;
  const auto load = [&](const std::vector<TokenPair>& pairs) {
    ctx.reset();
    batch = model.prepare(ctx, pairs);
  };
  const auto step = [&] {
    model.loss(ctx, batch);
    ctx.backward();
  };

  load(other);
  step();
  const std::vector<float> expected = take_gradients(model.parameters());
  load(model.pairs());
  const std::unique_ptr<Recording> recording = backend.record(step);
  recording->replay();
  take_gradients(model.parameters());
  load(other);
  recording->replay();
  return first_difference(take_gradients(model.parameters()), expected, tolerance_for(backend));
}

std::optional<std::string> check_fast_path(const FastPath& path, Backend& fast, Backend& plain) {
  const double tolerance = tolerance_for(fast);
  if (path.is_on == &ExecutionMode::uses_epilogues)
    return first_difference(run_epilogues(fast), run_epilogues(plain), std::min(tolerance, 0.02));
  if (path.is_on == &ExecutionMode::uses_split_top_k)
    return first_difference(run_top_k(fast), run_top_k(plain), 1e-5);
  if (path.is_on == &ExecutionMode::uses_fused_rnn)
    return compare_models("layers: 2, dropout: 0.2", fast, plain, std::min(tolerance, 0.02));
  if (path.is_on == &ExecutionMode::uses_graphs) return check_graphs(fast);
  if (path.is_on == &ExecutionMode::uses_persistent_kernels) {
    for (const CellType cell : {CellType::lstm, CellType::gru, CellType::relu, CellType::tanh})
      if (auto fault = check_persistent_rnn(fast, cell, 45)) return fault;
    return std::nullopt;
  }
  for (const char* options : kBf16Models)
    if (auto fault = compare_models(
            fmt::format(
                "encoder_type: transformer, decoder_type: transformer, layers: 1, dropout: 0.1, "
                "attention_dropout: 0.1, activation_dropout: 0.1, label_smoothing: 0.1, {}",
                options),
            fast, plain, kBf16Tolerance))
      return fault;
  return std::nullopt;
}

void drop_unfit_persistent_rnn(Backend& backend, const Architecture& a) {
  if (!backend.mode().uses_persistent_kernels) return;
  const bool has_layer = a.has_encoder() ? a.has_rnn_encoder() : a.has_rnn();
  if (has_layer && fits_persistent_rnn(backend, a.rnn_type, a.encoder_units())) return;
  log::warning("persistent_rnn is turned off, and the plain path takes its place: {}",
               has_layer ? "this GPU cannot keep a layer's weights on chip."
                         : "no layer of this model can use it.");
  backend.set_persistent_kernels(false);
}

}  // namespace onmt::checks
