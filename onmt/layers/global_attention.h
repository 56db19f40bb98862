#pragma once

#include "onmt/layers/source_attention.h"

namespace onmt {

// Global attention (Luong et al., 2015), for the decoder's output h and the encoder's outputs m:
//
//   dot: e = m . h      general: e = m . (Wq h)      concat: e = v . tanh(Wq h + Wm m)
//   output = tanh(Ws sum(softmax(e) m) + Wh h)
//
// biased_concat is OpenNMT-py's mlp: Wq h and the output have a bias, and the output has no tanh.
class GlobalAttention final : public SourceAttention {
 public:
  GlobalAttention(ParameterStore& store, const Options& options);

  Var keys(Context& ctx, Var encoder_outputs) const override;
  Attended operator()(Context& ctx, Var h, const Memory& memory, Ids sentences) const override;

 private:
  const Parameter* query_weight_ = nullptr;
  const Parameter* memory_weight_ = nullptr;
  const Parameter* score_vector_ = nullptr;
  const Parameter* query_bias_ = nullptr;
  const Parameter* output_bias_ = nullptr;
  const Parameter& summary_weight_;
  const Parameter& state_weight_;
};

}  // namespace onmt
