#include "onmt/layers/generator.h"

#include <cmath>

#include "onmt/layers/candidates.h"
#include "onmt/ops/linear.h"
#include "onmt/ops/mixed_precision.h"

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

Floats Generator::loss(Context& ctx, Var x, const Targets& targets, Ids noise_keys,
                       Floats divergences) const {
  // On tensor cores, the exact gradient takes less time than a sample of it.
  const bool is_exact = weight_.is_frozen() || ctx.backend().mode().uses_bf16_layers;
  return softmax_loss(ctx, x, weight_, bias_, targets.words,
                      {.label_smoothing = training_.label_smoothing,
                       .gradient_threshold = is_exact ? 0 : training_.gradient_threshold,
                       .noise_keys = noise_keys,
                       .candidates = targets.candidates,
                       .weight = training_.loss_weight,
                       .consistency = training_.consistency,
                       .divergences = divergences});
}

Var Generator::logits(Context& ctx, Var x) const { return linear(ctx, x, weight_, &bias_); }

Floats Generator::search_logits(Context& ctx, Var x) const {
  if (ctx.backend().traits().shares_host_memory) return logits(ctx, x).value;
  const Floats out =
      ctx.scratch(x.rows(), round_up(weight_.rows(), kVectorCols)).columns(0, weight_.rows());
  if (mixed::can_round(ctx, x))
    mixed::linear_into(ctx, out, mixed::as_bf16(ctx, x), weight_, bias_);
  else
    linear_into(ctx, {out}, x, weight_, &bias_);
  return out;
}

}  // namespace onmt
