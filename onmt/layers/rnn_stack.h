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
  // A layer passes on its output plus its input, if they are as wide. As in OpenNMT, the top one
  // does so only if asked.
  bool residual = false;
  bool top_is_residual = false;
  bool has_side_input = false;  // The caller adds to the first gates, which widens the input.
  Index first_layer = 0;        // For the names.
};

// Recurrent layers, one above the other, with dropout between them.
class RnnStack {
 public:
  struct Pass {
    Layout layout;
    Ids noise_keys;
    Ids last_rows;                            // If given, the final states are wanted.
    std::vector<RnnState>* states = nullptr;  // If given: starts from them, and leaves the last.
  };

  RnnStack(ParameterStore& store, const std::string& name, const RnnShape& shape);

  const RnnShape& shape() const { return shape_; }
  const Parameter& first_parameter() const { return layers_[0].input_weight; }

  // Whole sequences, a layer at a time. Nothing may read x afterwards.
  Encoded run(Context& ctx, Var x, Pass pass) const;

  // The input's share of the first layer's gates. One product can cover all steps.
  Var first_gates(Context& ctx, Var x) const { return input_gates(ctx, 0, x); }
  // The columns that an input adds to.
  Var input_part(Var gates) const;

  // One step of every layer, given that step's rows of x and of first_gates(x). It advances
  // `states`, which narrow to those rows, and returns the top output.
  Var step(Context& ctx, Var x, Var gates, std::vector<RnnState>& states, Ids noise_keys,
           const UniqueRows& equal_states) const;

 private:
  struct Layer {
    const Parameter& input_weight;
    Recurrence recurrence;
    const Parameter& bias;
    const Parameter* hidden_bias;  // A GRU's, inside its reset gate.
    DropoutSite dropout;           // Of the input.
    bool is_residual;
  };

  Var input_gates(Context& ctx, Index layer, Var x) const;
  // The output, and the final hidden state and cell.
  std::vector<Var> run_layer(Context& ctx, Index layer, Var x, const Pass& pass) const;

  RnnShape shape_;
  std::vector<Layer> layers_;
};

}  // namespace onmt
