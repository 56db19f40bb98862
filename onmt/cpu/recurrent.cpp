// Splits recurrent layers among the threads. Where the weights fit a core's own cache, each thread
// takes a few sequences through all steps, and so never waits for another.
#include <algorithm>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

// The weight is in the cache already, so a step prefetches the gates of the next step.
PrefetchRange gates_at(const RnnSequence& args, Index t, Index slot, Index count) {
  if (t == args.layout->steps()) return {};
  const Floats gates = args.cells.gates;
  return {gates.row(args.layout->row(slot, t)), count * gates.stride};
}

}  // namespace

void CpuBackend::for_cells(const RnnCell& args, void (*kernel)(const RnnCell&)) {
  constexpr Index kGatesAtOnce = 2048;  // They stay in the first-level cache between passes.
  const Index rows = ceil_div(kGatesAtOnce, args.gates.cols);
  for_rows(ceil_div(args.gates.rows, rows), 2 * rows * args.gates.cols, [&](Index i) {
    kernel(args.slice(i * rows, std::min(rows, args.gates.rows - i * rows)));
  });
}

void CpuBackend::rnn_cell(const RnnCell& args) { for_cells(args, kernels_.rnn_cell); }

void CpuBackend::rnn_cell_backward(const RnnCell& args) {
  for_cells(args, kernels_.rnn_cell_backward);
}

bool CpuBackend::for_slots(const RnnSequence& args, FunctionRef<void(Index, Index)> body) {
  constexpr Index kMaxWeights = 1 << 16;
  constexpr Index kMaxSlots = 8 * kTileRows;
  if (args.hidden_weight.source.size() > kMaxWeights) return false;
  const Index slots = args.layout->slots();
  const Index per_task = std::min(round_up(ceil_div(slots, pool_.size()), kTileRows), kMaxSlots);
  parallel(ceil_div(slots, per_task), [&](Index i) { body(i * per_task, (i + 1) * per_task); });
  return true;
}

bool CpuBackend::rnn_sequence(const RnnSequence& args) {
  const Layout& layout = *args.layout;
  return for_slots(args, [&](Index first, Index end) {
    for (Index t = 0; t < layout.steps() && first < layout.width(t); ++t) {
      const Index count = std::min(end, layout.width(t)) - first;
      if (t > 0)
        multiply_serially(args.recurrence(t, first, count), gates_at(args, t + 1, first, count));
      kernels_.rnn_cell(args.step(t, first, count));
    }
  });
}

bool CpuBackend::rnn_sequence_backward(const RnnSequence& args) {
  const Layout& layout = *args.layout;
  return for_slots(args, [&](Index first, Index end) {
    for (Index t = layout.steps() - 1; t >= 0; --t) {
      const Index count = std::min(end, layout.width(t)) - first;
      if (count <= 0) continue;
      kernels_.rnn_cell_backward(args.step(t, first, count));
      if (t > 0)
        multiply_serially(args.recurrence(t, first, count), gates_at(args, t - 1, first, count));
    }
  });
}

}  // namespace onmt::cpu
