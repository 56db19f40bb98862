#pragma once

#include <vector>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/lstm.h"

namespace onmt {

// Makes the decoder's first state from the encoder's last.
class Bridge {
 public:
  enum class Kind { copy, dense, dense_nonlinear, none };

  Bridge(ParameterStore& store, Kind kind, Index encoder_layers, Index decoder_layers, Index size);

  std::vector<LstmState> operator()(Context& ctx, const std::vector<LstmState>& encoder) const;

 private:
  Kind kind_;
  Index decoder_layers_;
  const Parameter* weight_ = nullptr;  // Over all states side by side: c0, h0, c1, h1...
};

}  // namespace onmt
