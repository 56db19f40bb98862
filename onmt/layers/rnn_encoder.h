#pragma once

#include <optional>

#include "onmt/layers/inputs.h"
#include "onmt/layers/lstm_stack.h"

namespace onmt {

struct Encoded {
  Var outputs;                          // In the order of SourceInput::memory_rows.
  std::vector<LstmState> final_states;  // Per layer: [sentences, hidden]
};

// An LSTM stack over the source. Bidirectional, it is two independent stacks, of which only the
// top outputs and the final states are merged.
class RnnEncoder {
 public:
  enum class Merge { sum, concat };

  // Without a merge it reads in one direction. With concat, each has half of the hidden size.
  RnnEncoder(ParameterStore& store, const LstmStack::Shape& shape, std::optional<Merge> merge);

  Encoded operator()(Context& ctx, Var embedded, const SourceInput& source) const;

 private:
  Var merged(Context& ctx, Var forward, Var backward) const;

  std::optional<Merge> merge_;
  LstmStack forward_;
  std::optional<LstmStack> backward_;
};

}  // namespace onmt
