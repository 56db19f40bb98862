#include "onmt/layers/global_attention.h"

#include "onmt/ops/activation.h"
#include "onmt/ops/linear.h"

namespace onmt {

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

const AttentionVariant kGlobalAttention = {"global", declare_as<GlobalAttention>};

}  // namespace onmt
