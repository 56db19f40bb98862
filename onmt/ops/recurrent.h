// Both ops take gates from Context::make_overwritten: one buffer holds the input's share, then the
// activations, then their gradient. tensor/recurrent.h says how it is laid out.
#pragma once

#include "onmt/ops/dropout.h"
#include "onmt/ops/unique_rows.h"

namespace onmt {

// Absent before the first step, where it stands for zeros.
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
  DropoutSite dropout;      // Of the state, on its way to that weight.
  float gradient_clip = 0;
};

RnnState rnn_cell(Context& ctx, const Recurrence& recurrence, Var gates, const RnnState& before,
                  Ids noise_keys, const UniqueRows& equal_states = {});

struct SequenceOptions {
  Ids noise_keys;
  RnnState initial;          // It gets no gradient.
  bool reads_cells = false;  // If not, the result's cells have no gradient, which saves memory.
};

// The states after every token.
RnnState rnn_sequence(Context& ctx, const Recurrence& recurrence, Var gates, const Layout& layout,
                      const SequenceOptions& options = {});

}  // namespace onmt
