#pragma once

#include <vector>

#include "onmt/layers/rnn_stack.h"

namespace onmt {

// Makes the decoder's initial state from the encoder's final state.
class Bridge {
 public:
  enum class Kind { copy, dense, dense_nonlinear, none };

  Bridge(ParameterStore& store, Kind kind, Index encoder_layers, const RnnShape& decoder);

  std::vector<RnnState> operator()(Context& ctx, const std::vector<RnnState>& encoder) const;

 private:
  Kind kind_;
  Index decoder_layers_;
  const Parameter* weight_ = nullptr;  // Over all states side by side: c0, h0, c1, h1...
};

}  // namespace onmt
