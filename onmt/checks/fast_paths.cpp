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
    backend.set_fast_paths(saved_.uses_graphs, false);
  }
  NoPersistentKernels(const NoPersistentKernels&) = delete;
  NoPersistentKernels& operator=(const NoPersistentKernels&) = delete;
  ~NoPersistentKernels() {
    backend_.set_fast_paths(saved_.uses_graphs, saved_.uses_persistent_kernels);
  }

 private:
  Backend& backend_;
  ExecutionMode saved_ = backend_.mode();
};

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

std::optional<std::string> check_persistent_rnn(Backend& backend, CellType cell, Index units) try {
  for (const Index slots : {1, 5}) {
    const std::vector<float> actual = run_layer(backend, cell, units, slots);
    const NoPersistentKernels plain(backend);
    if (auto found = first_difference(actual, run_layer(backend, cell, units, slots),
                                      tolerance_for(backend)))
      return found;
  }
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

// Records a step on one batch, and replays it on another of the same shape.
std::optional<std::string> check_graphs(Backend& backend) try {
  TinyModel model(backend, "{encoder_type: brnn, dropout: 0.2}");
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
} catch (const std::runtime_error& error) {
  return error.what();
}

void verify_fast_paths(Backend& backend, const Architecture& architecture) {
  const auto drop = [&](const char* option, const std::string& why, bool graphs, bool persistent) {
    log::warning("-{} is turned off, and the plain path takes its place: {}", option, why);
    backend.set_fast_paths(graphs, persistent);
  };
  const ExecutionMode& mode = backend.mode();
  if (mode.uses_persistent_kernels) {
    const Index units = architecture.encoder_units();
    const CellType cell = architecture.rnn_type;
    if (architecture.has_encoder() ? !architecture.has_rnn_encoder() : !architecture.has_rnn())
      drop("persistent_rnn", "no layer of this model can use it.", mode.uses_graphs, false);
    else if (!fits_persistent_rnn(backend, cell, units))
      drop("persistent_rnn", "this GPU cannot keep a layer's weights on chip.", mode.uses_graphs,
           false);
    else if (const auto fault = check_persistent_rnn(backend, cell, units))
      drop("persistent_rnn", "it failed its check on this GPU: " + *fault, mode.uses_graphs, false);
  }
  if (mode.uses_graphs)
    if (const auto fault = check_graphs(backend))
      drop("cuda_graphs", "it failed its check on this GPU: " + *fault, false,
           mode.uses_persistent_kernels);
}

}  // namespace onmt::checks
