#pragma once

#include <string>
#include <vector>

#include "onmt/layers/encoder.h"

namespace onmt {

struct RnnShape {
  CellType cell = CellType::lstm;
  Index layers = 1;
  Index input_size = 0;
  Index hidden_size = 0;
  double dropout = 0;
  bool is_variational = false;  // The recurrent state is dropped too.
  double gradient_clip = 0;
  bool recomputes = false;
  // A layer adds its input to its output if both have the same width. As in OpenNMT, the top layer
  // does so only with `top_is_residual`.
  bool residual = false;
  bool top_is_residual = false;
  // Each layer reads a linear map of the last map and the last layer's output. The stack's output
  // is the last of both, side by side. Only run() has this.
  bool linear_skips = false;
  bool has_side_input = false;  // Input feeding: the caller adds a second input to the first gates.
  Index first_layer = 0;        // The first layer's number in parameter names.
};

// Recurrent layers, one above the other, with dropout between them.
class RnnStack {
 public:
  struct Pass {
    Layout layout;
    Ids noise_keys;
    Ids last_rows;                            // Optional: asks for the final states.
    std::vector<RnnState>* states = nullptr;  // Optional: initial states, replaced by the last.
  };

  struct Layer {
    const Parameter& input_weight;
    Recurrence recurrence;
    const Parameter& bias;
    const Parameter* hidden_bias;  // Only in a GRU, where the reset gate multiplies this bias.
    DropoutSite dropout;           // Applied to the input.
    bool is_residual;
  };

  RnnStack(ParameterStore& store, const std::string& name, const RnnShape& shape);

  const RnnShape& shape() const { return shape_; }
  const std::vector<Layer>& layers() const { return layers_; }
  const Parameter& first_parameter() const { return layers_[0].input_weight; }

  // Whole sequences, a layer at a time. Nothing may read x afterwards.
  Encoded run(Context& ctx, Var x, Pass pass) const;

  // The input projection of the first layer's gates. One product can cover all steps.
  Var first_gates(Context& ctx, Var x) const { return input_gates(ctx, 0, x); }
  // The columns of `gates` that an input projection is added to.
  Var input_part(Var gates) const;

  // One step of every layer, given that step's rows of x and of first_gates(x). Advances `states`,
  // drops their rows for sequences that have ended, and returns the top layer's output.
  Var step(Context& ctx, Var x, Var gates, std::vector<RnnState>& states, Ids noise_keys,
           const UniqueRows& equal_states) const;

 private:
  Var input_gates(Context& ctx, Index layer, Var x) const;
  Var skip(Context& ctx, Index layer, Var skipped, Var below) const;
  // Returns the output, the final hidden state and the final cell.
  std::vector<Var> run_layer(Context& ctx, Index layer, Var x, const Pass& pass) const;

  RnnShape shape_;
  std::vector<Layer> layers_;
  std::vector<const Parameter*> skips_;
};

}  // namespace onmt
