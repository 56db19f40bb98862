#include "onmt/layers/rnn_encoder.h"

#include "onmt/ops/rows.h"

namespace onmt {
namespace {

Var merged(Context& ctx, RnnEncoder::Merge merge, const std::vector<Var>& parts) {
  if (!parts[0]) return {};
  if (merge == RnnEncoder::Merge::concat) return concatenate(ctx, parts);
  const Var sum = scaled(ctx, parts[0], 1);
  for (const Var& part : std::span(parts).subspan(1)) add_into(ctx, sum, part);
  return sum;
}

// The next level of a pyramid, where one position merges `reduction` positions of `below`, or fewer
// at a sentence's end. Shortens `sentences` to match.
Sequences level_above(Context& ctx, const Sequences& below, std::vector<SentenceInfo>& sentences,
                      Index reduction, bool is_variational) {
  const std::vector<SentenceInfo> longer = sentences;
  for (SentenceInfo& sentence : sentences) sentence.length = ceil_div(sentence.length, reduction);
  Sequences level = arrange(ctx, sentences, is_variational);
  for (Index part = 0; part < reduction; ++part) {
    std::vector<std::int32_t> rows(level.layout.rows(), kNoRow);
    for (Index s = 0; s < std::ssize(longer); ++s)
      for (Index t = part; t < longer[s].length; t += reduction)
        rows[level.row(s, t / reduction)] = below.row(s, t);
    level.parts.push_back(ctx.upload(rows));
  }
  return level;
}

}  // namespace

RnnEncoder::RnnEncoder(ParameterStore& store, const std::string& name, const RnnShape& shape,
                       const Options& options)
    : options_(options) {
  const bool is_deep = options.kind >= Kind::deep;
  const bool has_both = options.kind != Kind::forward;
  const Index widening =
      is_pyramid() && options.reduction_merge == Merge::concat ? options.reduction : 1;
  for (Index i = 0; i < (is_deep ? shape.layers : 1); ++i) {
    RnnShape own = shape;
    own.first_layer = i;
    if (i > 0) own.input_size = widening * shape.hidden_size;
    if (has_both && options.merge == Merge::concat) own.hidden_size /= 2;
    if (is_deep) {
      own.layers = 1;
      own.residual = false;
    }
    stages_.push_back(
        {RnnStack(store, name + ".forward", own),
         has_both ? std::optional(RnnStack(store, name + ".backward", own)) : std::nullopt,
         DropoutSite(fmt::format("{}.{}", name, i), i > 0 ? shape.dropout : 0),
         is_deep && shape.residual && own.input_size == shape.hidden_size &&
             (i + 1 < shape.layers || shape.top_is_residual)});
  }
}

PyramidLevels RnnEncoder::prepare(Context& ctx, std::span<const SentenceInfo> sentences) const {
  const bool is_variational = stages_[0].forward.shape().is_variational;
  PyramidLevels levels = {arrange(ctx, sentences, is_variational)};
  std::vector<SentenceInfo> shortened(sentences.begin(), sentences.end());
  while (is_pyramid() && levels.size() < stages_.size())
    levels.push_back(
        level_above(ctx, levels.back(), shortened, options_.reduction, is_variational));
  return levels;
}

// Reading backward is reading the reversed sentences, whose layout is the same. Padding therefore
// always trails, and the recurrence needs no masks.
Var RnnEncoder::read(Context& ctx, const Stage& stage, Var x, const Sequences& sequences,
                     std::vector<RnnState>& final_states) const {
  const RnnStack::Pass pass{sequences.layout, sequences.noise_keys,
                            options_.is_per_token ? Ids{} : sequences.last_rows};
  const Var reversed = stage.backward ? gather(ctx, x, sequences.reversed) : Var{};
  const Encoded forward = stage.forward.run(ctx, x, pass);
  if (!stage.backward) {
    final_states = forward.final_states;
    return forward.outputs;
  }
  const Encoded backward = stage.backward->run(ctx, reversed, pass);
  for (std::size_t i = 0; i < forward.final_states.size(); ++i) {
    const RnnState& a = forward.final_states[i];
    const RnnState& b = backward.final_states[i];
    final_states.push_back({merged(ctx, options_.merge, {a.hidden, b.hidden}),
                            merged(ctx, options_.merge, {a.cell, b.cell})});
  }
  return merged(ctx, options_.merge,
                {forward.outputs, gather(ctx, backward.outputs, sequences.reversed)});
}

Encoded RnnEncoder::operator()(Context& ctx, Var x, const PyramidLevels& levels) const {
  std::vector<RnnState> final_states;
  std::vector<Var> outputs;
  for (const Stage& stage : stages_) {
    const Sequences& level = levels[is_pyramid() ? outputs.size() : 0];
    std::vector<Var> parts(level.parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = gather(ctx, x, level.parts[i]);
    if (!parts.empty()) x = merged(ctx, options_.reduction_merge, parts);
    x = stage.dropout(ctx, x, level.noise_keys);
    const Var output = read(ctx, stage, x, level, final_states);
    x = outputs.emplace_back(stage.is_residual ? add(ctx, output, x) : output);
  }
  for (std::size_t level = levels.size() - 1; level > 0 && options_.is_per_token; --level) {
    const Var above = std::exchange(x, scaled(ctx, outputs[level - 1], 1));
    for (const Ids& rows : levels[level].parts) add_into(ctx, x, above, rows);
  }
  return {x, std::move(final_states)};
}

}  // namespace onmt
