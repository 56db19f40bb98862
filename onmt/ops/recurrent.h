// Recurrent cells, for one step or whole sequences. Both ops take `gates` from
// Context::make_overwritten: the buffer holds the input projection, then the gates' activations,
// then their gradient. tensor/recurrent.h gives the order of its columns.
#pragma once

#include "onmt/ops/dropout.h"
#include "onmt/ops/unique_rows.h"

namespace onmt {

// A layer's state. Before the first step both parts are absent, which stands for zeros.
struct RnnState {
  Var hidden;
  Var cell;  // Only an LSTM has one.

  RnnState slice(Index first, Index count) const {
    return {hidden.slice(first, count), cell.slice(first, count)};
  }
};

// A stack's states as one list: each layer's hidden state, and then its cell.
inline std::vector<Var> flattened(const std::vector<RnnState>& layers) {
  std::vector<Var> all;
  for (const RnnState& layer : layers) all.insert(all.end(), {layer.hidden, layer.cell});
  return all;
}
inline std::vector<RnnState> as_rnn_states(std::span<const Var> all) {
  std::vector<RnnState> layers;
  for (std::size_t i = 0; i < all.size(); i += 2) layers.push_back({all[i], all[i + 1]});
  return layers;
}

struct Recurrence {
  CellType type;
  const Parameter* weight;  // [weight_blocks * hidden, hidden]
  DropoutSite dropout;      // Applied to the hidden state before it is multiplied by `weight`.
  float gradient_clip = 0;
};

RnnState rnn_cell(Context& ctx, const Recurrence& recurrence, Var gates, const RnnState& before,
                  Ids noise_keys, const UniqueRows& equal_states = {});

// Where a step on a GPU writes its hidden state: as it is, and once more with dropout.
struct CellOutputs {
  Var hidden;
  Var dropped;
  DropoutSite dropout;
  Ids noise_keys;
};

// One step of any cell but the GRU, whose gates hold all their products. Returns an LSTM's new
// cell.
Var rnn_cell_into(Context& ctx, CellType type, float gradient_clip, Var gates, Var previous_cell,
                  const CellOutputs& outputs);

struct SequenceOptions {
  Ids noise_keys;
  RnnState initial;          // No gradient flows into the initial state.
  bool reads_cells = false;  // If not, the result's cells have no gradient, which saves memory.
};

// Runs one layer over whole sequences, and returns its state after every token.
RnnState rnn_sequence(Context& ctx, const Recurrence& recurrence, Var gates, const Layout& layout,
                      const SequenceOptions& options = {});

}  // namespace onmt
