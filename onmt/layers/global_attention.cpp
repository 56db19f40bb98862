#include "onmt/layers/source_attention.h"
#include "onmt/ops/activation.h"
#include "onmt/ops/linear.h"

namespace onmt {
namespace {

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
  std::optional<LinearWeights> linear_weights() const override {
    if (score_vector_ != nullptr) return std::nullopt;
    return LinearWeights{query_weight_, summary_weight_, state_weight_};
  }

 private:
  const Parameter* query_weight_ = nullptr;
  const Parameter* memory_weight_ = nullptr;
  const Parameter* score_vector_ = nullptr;
  const Parameter* query_bias_ = nullptr;
  const Parameter* output_bias_ = nullptr;
  const Parameter& summary_weight_;
  const Parameter& state_weight_;
};

GlobalAttention::GlobalAttention(ParameterStore& store, const Options& options)
    : summary_weight_(store.weight("attention.summary_weight", options.size, options.size)),
      state_weight_(store.weight("attention.state_weight", options.size, options.size)) {
  const auto [size, score] = options;
  if (score != Score::dot) query_weight_ = &store.weight("attention.query_weight", size, size);
  if (score == Score::concat || score == Score::biased_concat) {
    memory_weight_ = &store.weight("attention.memory_weight", size, size);
    score_vector_ = &store.weight("attention.score_vector", 1, size);
  }
  if (score == Score::biased_concat) {
    query_bias_ = &store.bias("attention.query_bias", size);
    output_bias_ = &store.bias("attention.output_bias", size);
  }
}

Var GlobalAttention::keys(Context& ctx, Var encoder_outputs) const {
  return memory_weight_ != nullptr ? linear(ctx, encoder_outputs, *memory_weight_) : Var{};
}

Attended GlobalAttention::operator()(Context& ctx, Var h, const Memory& memory,
                                     Ids sentences) const {
  const Var query = query_weight_ != nullptr ? linear(ctx, h, *query_weight_, query_bias_) : h;
  const auto [context, weights] = attend(ctx, query, memory, sentences, score_vector_);
  const Var output = linear(ctx, context, summary_weight_, output_bias_);
  add_linear(ctx, output, h, state_weight_);
  if (output_bias_ != nullptr) return {output, weights};
  return {activate(ctx, output, Activation::Function::tanh), weights};
}

}  // namespace

const AttentionVariant kGlobalAttention = {"global", declare_as<GlobalAttention>};

}  // namespace onmt
