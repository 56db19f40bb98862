#include "onmt/layers/transformer.h"

#include <cmath>
#include <numeric>

#include "onmt/ops/rows.h"
#include "onmt/ops/saving_memory.h"

namespace onmt {

TransformerStack::TransformerStack(ParameterStore& store, const std::string& name,
                                   const TransformerShape& shape, bool has_source)
    : shape_(shape),
      positions_(store, name, shape.positions, shape.size, shape.heads, shape.max_positions) {
  if (shape.input_size != shape.size)
    projection_.emplace(store, name + ".projection", shape.size, shape.input_size);
  for (Index i = 0; i < shape.layers; ++i) layers_.emplace_back(store, name, i, shape, has_source);
  if (shape.is_pre_norm) norm_.emplace(store, name + ".norm", shape.size);
}

Var TransformerStack::operator()(Context& ctx, Var x, const View& view,
                                 const std::vector<Var>& memories,
                                 const std::vector<Tensor>& memory_weights) const {
  x = scaled(ctx, x, std::sqrt(float(x.cols())));
  if (projection_) x = (*projection_)(ctx, x);
  positions_.add_to(ctx, x, view.positions);
  for (Index i = 0; i < shape_.layers; ++i) {
    View own = view;
    if (!memories.empty()) own.memory = memories[i];
    own.memory_weights = i < std::ssize(memory_weights) ? memory_weights[i] : Tensor{};
    if (!ctx.is_training()) {  // All layers use the same memory, which so stays in the cache.
      const Var output = layers_[i](ctx.inner(), x, positions_, own);
      if (output.value.data != x.value.data) copy_into(ctx, x, output);
      continue;
    }
    x = recomputed_if(shape_.recomputes, ctx, [this, i, x, own](Context& inner) {
      return std::vector{layers_[i](inner, x, positions_, own)};
    })[0];
  }
  return norm_ ? (*norm_)(ctx, x) : x;
}

Levels TransformerEncoder::prepare(Context& ctx, std::span<const Extent> sentences) const {
  Levels levels = {arrange(ctx, sentences, /*is_variational=*/false)};
  levels[0].positions = stack_.positions().prepare(ctx, levels[0].layout);
  return levels;
}

Encoded TransformerEncoder::operator()(Context& ctx, Var x, const Levels& levels) const {
  const Sequences& source = levels[0];
  return {stack_(ctx, x, {source.noise_keys, source.positions, source.table, source.table}, {})};
}

void TransformerDecoder::prepare(Context& ctx, Sequences& target,
                                 std::span<const std::int32_t> positions) const {
  const Positions& own = stack_.positions();
  target.positions = positions.empty()
                         ? own.prepare(ctx, target.layout)
                         : own.prepare(ctx, std::vector(positions.begin(), positions.end()));
}

DecoderState TransformerDecoder::start(Context& ctx, const Encoded& encoded,
                                       const Sequences& source) const {
  DecoderState state{.memory_table = source.table,
                     .host_rows = source.rows_in_table(),
                     .cache = KvCache(stack_.shape().layers, 2 * stack_.shape().size)};
  for (const TransformerLayer& layer : stack_.layers())
    if (encoded.outputs) state.layer_memories.push_back(layer.project_memory(ctx, encoded.outputs));
  return state;
}

Var TransformerDecoder::operator()(Context& ctx, Var embedded, const TargetInput& target,
                                   DecoderState& state) const {
  const Sequences& own = target.sequences;
  std::vector<Tensor> weights(stack_.shape().layers);
  const auto weights_of = [&](Index layer) {
    if (!weights[layer]) weights[layer] = ctx.scratch(embedded.rows(), state.memory_table.cols);
    return weights[layer];
  };
  if (state.wants_attention) state.attention = weights_of(std::ssize(weights) - 1);
  if (state.wants_alignment)
    state.alignment = weights_of(std::max<Index>(std::ssize(weights) - 2, 0));

  TransformerStack::View view{.noise_keys = own.noise_keys,
                              .positions = own.positions,
                              .query_rows = own.table,
                              .key_rows = own.table,
                              .is_causal = true,
                              .rows_by_source = target.rows_by_source,
                              .memory_table = state.memory_table};
  if (target.is_one_step()) {
    std::vector<std::int32_t> each_alone(embedded.rows());
    std::iota(each_alone.begin(), each_alone.end(), 0);
    view.query_rows = ctx.upload(each_alone);
    view.key_rows = state.cache.extend(ctx, embedded.rows());
    view.cache = &state.cache;
  }
  return stack_(ctx, embedded, view, state.layer_memories, weights);
}

}  // namespace onmt
