#pragma once

#include <string>
#include <vector>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/dropout.h"
#include "onmt/ops/lstm.h"

namespace onmt {

// LSTM layers, one above the other, with dropout between them.
//
// With residuals, a layer reads the output of the one below plus that one's input. As in OpenNMT,
// the second layer does so only if the stack's input is as wide as its state.
class LstmStack {
 public:
  struct Shape {
    Index layers;
    Index input_size;
    Index hidden_size;
    double dropout;
    bool residual;
    bool has_side_input = false;  // The caller adds to the first gates, which widens the input.
  };

  LstmStack(ParameterStore& store, const std::string& name, const Shape& shape);

  // Whole sequences, from a state of zeros. Returns each layer's states after every token.
  std::vector<LstmState> run(Context& ctx, Var x, const Layout& layout, Ids noise_keys) const;

  const Parameter& first_parameter() const { return layers_[0].input_weight; }

  // The input's share of the first layer's gates. One product can cover all steps.
  Var first_gates(Context& ctx, Var x) const { return input_gates(ctx, 0, x); }

  // One step of every layer, given that step's rows of x and of first_gates(x). It advances
  // `states`, which narrow to those rows, and returns the top output.
  Var step(Context& ctx, Var x, Var gates, std::vector<LstmState>& states, Ids noise_keys) const;

 private:
  struct Layer {
    const Parameter& input_weight;   // [4 * hidden, input]
    const Parameter& hidden_weight;  // [4 * hidden, hidden]
    const Parameter& bias;
    DropoutSite dropout;  // Of the input, above the first layer.
    bool is_residual;
  };

  Var input_gates(Context& ctx, Index layer, Var x) const;
  Var input_above(Context& ctx, Index layer, Var input, Var output, Ids noise_keys) const;

  std::vector<Layer> layers_;
};

}  // namespace onmt
