#include "onmt/layers/transformer.h"

#include <cmath>
#include <numeric>

#include "onmt/ops/rows.h"
#include "onmt/ops/saving_memory.h"

namespace onmt {

TransformerStack::TransformerStack(ParameterStore& store, const std::string& name,
                                   const TransformerShape& shape, StateLayout* state,
                                   bool has_source)
    : shape_(shape),
      positions_(store, name, shape.positions,
                 {shape.size, shape.heads, shape.attention_size() / shape.heads},
                 /*is_causal=*/state != nullptr) {
  if (shape.input_size != shape.size)
    projection_.emplace(store, name + ".projection", shape.size, shape.input_size, shape.linear);
  if (shape.norm.on_embeddings)
    embedding_norm_.emplace(store, name + ".embedding_norm", shape.size, shape.norm);
  for (Index i = 0; i < shape.layers; ++i)
    layers_.emplace_back(store, fmt::format("{}.{}", name, i), shape, state, has_source);
  if (shape.norm.position == NormSpec::Position::pre)
    norm_.emplace(store, name + ".norm", shape.size, shape.norm);
}

// Once they are scaled, the embeddings should have a variance of 1.
void TransformerStack::suggest_range(const Parameter& embedding) const {
  const auto scale = float(shape_.embedding_scale);
  embedding.suggest_range(std::sqrt(3 / (scale > 0 ? scale * scale : float(embedding.cols()))));
}

Var TransformerStack::operator()(Context& ctx, Var x, View view, BeforeLayer before_layer) const {
  const auto scale = float(shape_.embedding_scale);
  scale_in_place(ctx, x, scale > 0 ? scale : std::sqrt(float(x.cols())));
  if (projection_) x = (*projection_)(ctx, x);
  positions_.add_to(ctx, x, view.positions);
  const NormOutput normed =
      shape_.is_bf16_on(ctx.backend()) ? NormOutput::fp32_and_bf16 : NormOutput::fp32;
  if (embedding_norm_) x = (*embedding_norm_)(ctx, x, normed);
  if (!shape_.has_ssru) view.score_bias = positions_.score_bias(ctx, view.positions);
  for (Index i = 0; i < shape_.layers; ++i) {
    before_layer(i, x, view);
    x = run_block(ctx, x, shape_.recomputes, [this, i, x, view](Context& own) {
      return layers_[i](own, x, positions_, view);
    });
  }
  return norm_ ? (*norm_)(ctx, x, normed) : x;
}

PyramidLevels TransformerEncoder::prepare(Context& ctx,
                                          std::span<const SentenceInfo> sentences) const {
  PyramidLevels levels = {arrange(ctx, sentences, /*is_variational=*/false)};
  levels[0].positions = stack_.positions().prepare(ctx, levels[0].layout);
  return levels;
}

Encoded TransformerEncoder::operator()(Context& ctx, Var x, const PyramidLevels& levels) const {
  return {run(ctx, x, levels[0], [](Index, Var, TransformerStack::View&) {})};
}

void TransformerDecoder::prepare(Context& ctx, Sequences& target,
                                 std::span<const std::int32_t> positions) const {
  const Positions& own = stack_.positions();
  target.positions = positions.empty()
                         ? own.prepare(ctx, target.layout)
                         : own.prepare(ctx, std::vector(positions.begin(), positions.end()));
}

void TransformerDecoder::prepare_step(Context& ctx, TargetInput& target,
                                      DecoderState& state) const {
  std::vector<std::int32_t> rows(target.sequences.layout.rows());
  std::iota(rows.begin(), rows.end(), 0);
  target.each_row = ctx.upload(rows);
  if (!stack_.shape().has_ssru) target.cache_rows = state.cache.extend(ctx, std::ssize(rows));
}

DecoderState TransformerDecoder::start(Context& ctx, const Encoded& encoded,
                                       const Sequences& source) const {
  DecoderState state = empty_state();
  if (!encoded.outputs) return state;  // A language model has no source.
  state.source = {
      .table = source.table, .longest = source.table.cols, .on_host = source.rows_in_table()};
  const Var outputs = stack_.layers()[0].as_input(ctx, encoded.outputs);
  for (const TransformerLayer& layer : stack_.layers())
    state[layer.memory_slot()] = layer.project_memory(ctx, outputs);
  return state;
}

Decoded TransformerDecoder::operator()(Context& ctx, Var embedded, const TargetInput& target,
                                       DecoderState& state) const {
  const Sequences& own = target.sequences;
  TransformerStack::View view{.noise_keys = own.noise_keys,
                              .positions = own.positions,
                              .query_rows = own.table,
                              .key_rows = own.table,
                              .rows_by_source = target.rows_by_source,
                              .memory_table = state.source.table};
  if (target.is_one_step()) {
    view.query_rows = target.each_row;
    view.key_rows = target.cache_rows;
    view.cache = &state.cache;
  }

  Decoded decoded;
  const Index top = stack_.shape().layers - 1;
  decoded.output = stack_(ctx, embedded, view, [&](Index i, Var, TransformerStack::View& layer) {
    if (stack_.shape().has_ssru && target.is_one_step()) {
      layer.cells = ctx.scratch(embedded.rows(), stack_.shape().size);
      layer.previous_cells =
          std::exchange(state[stack_.layers()[i].cell_slot()], {layer.cells}).value;
    }
    if (!layer.memory_table) return;
    const bool attends = target.step.wants_attention && i == top;
    const bool aligns = target.step.wants_alignment && i == std::max<Index>(top - 1, 0);
    layer.memory = state[stack_.layers()[i].memory_slot()];
    layer.memory_weights =
        attends || aligns ? ctx.scratch(embedded.rows(), state.source.longest) : Floats{};
    if (attends) decoded.attention = layer.memory_weights;
    if (aligns) decoded.alignment = layer.memory_weights;
  });
  if (const auto scale = float(stack_.shape().output_scale); scale != 1)
    decoded.output = scaled(ctx, decoded.output, scale);
  return decoded;
}

}  // namespace onmt
