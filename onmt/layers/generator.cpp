#include "onmt/layers/generator.h"

#include <cmath>

#include "onmt/layers/candidates.h"
#include "onmt/ops/linear.h"

namespace onmt {

Generator::Generator(ParameterStore& store, const std::string& name, const Parameter& weight,
                     const Training& training)
    : weight_(weight), bias_(store.bias(name + ".bias", weight.rows())), training_(training) {}

void Generator::draw_candidates(Backend& backend, std::span<const std::int32_t> needed,
                                std::uint64_t seed) const {
  const auto drawn = Candidates::draw(needed, weight_.rows(), training_.candidates, Random(seed));
  weight_.select_rows(backend, drawn.ids);
  log_counts_.clear();
  shares_.clear();
  for (const Index count : drawn.counts) {
    log_counts_.push_back(std::log(float(count)));
    shares_.push_back(float(count) / float(weight_.rows()));
  }
}

Generator::Targets Generator::prepare(Context& ctx, std::vector<std::int32_t> words) const {
  if (!has_candidates() || !ctx.is_training()) return {.words = ctx.upload(words)};
  for (std::int32_t& word : words)
    if (word != kNoRow) word = weight_.gradient_row(word);
  return {ctx.upload(words), {ctx.upload_row(log_counts_), ctx.upload_row(shares_)}};
}

Floats Generator::loss(Context& ctx, Var x, const Targets& targets, Ids noise_keys) const {
  return softmax_loss(ctx, x, weight_, bias_, targets.words,
                      {.label_smoothing = training_.label_smoothing,
                       .gradient_threshold = weight_.is_frozen() ? 0 : training_.gradient_threshold,
                       .noise_keys = noise_keys,
                       .candidates = targets.candidates,
                       .weight = training_.loss_weight});
}

Var Generator::logits(Context& ctx, Var x) const { return linear(ctx, x, weight_, &bias_); }

}  // namespace onmt
