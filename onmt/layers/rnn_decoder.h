#pragma once

#include <optional>

#include "onmt/layers/global_attention.h"
#include "onmt/layers/inputs.h"
#include "onmt/layers/lstm_stack.h"

namespace onmt {

struct DecoderState {
  Memory memory;  // Per sentence. The rest is per row: a sentence in training, a beam in search.
  std::vector<LstmState> layers;
  Var feed;
  Tensor attention;  // The last step's weights, if there is attention.

  // Row r continues from what was row parents[r].
  void reorder(Context& ctx, Ids parents);
};

// An LSTM stack with attention. With input feeding, each step also reads the last one's output.
class RnnDecoder {
 public:
  RnnDecoder(ParameterStore& store, LstmStack::Shape shape, bool input_feed,
             std::optional<GlobalAttention::Score> attention);

  const Parameter& first_parameter() const { return stack_.first_parameter(); }

  DecoderState start(Context& ctx, Var encoder_outputs, const SourceInput& source,
                     std::vector<LstmState> layers) const;

  // Training passes every step; search passes one. Returns [tokens, hidden].
  Var operator()(Context& ctx, Var embedded, const TargetInput& target, DecoderState& state) const;

 private:
  Index size_;
  LstmStack stack_;
  const Parameter* feed_weight_ = nullptr;
  std::optional<GlobalAttention> attention_;
  DropoutSite dropout_;
};

}  // namespace onmt
