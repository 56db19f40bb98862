#include "onmt/layers/transformer_layer.h"

#include "onmt/ops/mixed_precision.h"
#include "onmt/ops/rows.h"

namespace onmt {

bool TransformerShape::is_bf16_on(const Backend& backend) const {
  const Index head = attention_size() / heads;
  return backend.mode().uses_bf16_layers && !keeps_fp32 && size % kVectorCols == 0 &&
         head % kVectorCols == 0 && ffn.size % kVectorCols == 0 && size <= MixedNorm::kMaxCols &&
         head <= TiledAttention::kMaxHeadSize;
}

TransformerLayer::Sublayer::Sublayer(ParameterStore& store, const std::string& name,
                                     const TransformerShape& shape, Index inner_inputs,
                                     Index inner_outputs, double inner_rate, Index input_parts)
    : input(store, name + ".input", inner_inputs, shape.size, shape.linear, input_parts),
      output(store, name + ".output", shape.size, inner_outputs, shape.linear),
      norm(store, name + ".norm", shape.size, shape.norm),
      inner_dropout(name + ".inner", inner_rate),
      dropout(name, shape.dropout) {}

std::optional<TransformerLayer::Sublayer> TransformerLayer::declare_self_attention(
    ParameterStore& store, const std::string& name, const TransformerShape& shape) {
  if (shape.has_ssru) return std::nullopt;
  return Sublayer(store, name + ".self", shape, 3 * shape.attention_size(), shape.attention_size(),
                  shape.attention_dropout, /*input_parts=*/3);
}

std::optional<TransformerLayer::SsruSublayer> TransformerLayer::declare_ssru(
    ParameterStore& store, const std::string& name, const TransformerShape& shape) {
  if (!shape.has_ssru) return std::nullopt;
  return SsruSublayer{
      Linear(store, name + ".ssru.gates", 2 * shape.size, shape.size, shape.linear, /*parts=*/2),
      Norm(store, name + ".ssru.norm", shape.size, shape.norm),
      DropoutSite(name + ".ssru", shape.dropout)};
}

TransformerLayer::TransformerLayer(ParameterStore& store, const std::string& name,
                                   const TransformerShape& shape, StateLayout* state,
                                   bool has_source)
    : shape_(shape),
      is_causal_(state != nullptr),
      is_bf16_(shape.is_bf16_on(store.backend())),
      self_(declare_self_attention(store, name, shape)),
      ssru_(declare_ssru(store, name, shape)),
      feed_forward_(store, name + ".feed_forward", shape, shape.ffn.size, shape.ffn.size,
                    shape.activation_dropout) {
  const Index size = shape.attention_size();
  if (shape.ffn.is_gated)
    gate_.emplace(store, name + ".feed_forward.gate", shape.ffn.size, shape.size, shape.linear);
  if (state == nullptr) return;
  state->set_bf16_use(is_bf16_ ? StateLayout::Bf16Use::needed : StateLayout::Bf16Use::accepted);
  if (ssru_)
    cell_slot_ = state->per_row();
  else
    cache_slot_ = state->per_step(2 * size);
  if (!has_source) return;
  source_.emplace(store, name + ".source", shape, size, size, shape.attention_dropout);
  memory_.emplace(store, name + ".source.memory", 2 * size, shape.size, shape.linear, /*parts=*/2);
  memory_slot_ = state->per_source_token();
}

Var TransformerLayer::operator()(Context& ctx, Var x, const Positions& positions,
                                 const View& view) const {
  const Ids noise = view.noise_keys;
  x = ssru_ ? recur(ctx, x, view) : residual(ctx, *self_, x, noise, [&](Var input) {
    return self_attention(ctx, input, positions, view);
  });
  if (source_)
    x = residual(ctx, *source_, x, noise,
                 [&](Var input) { return source_attention(ctx, input, view); });
  return residual(ctx, feed_forward_, x, noise,
                  [&](Var input) { return feed_forward(ctx, input, noise); });
}

Var TransformerLayer::as_input(Context& ctx, Var x) const {
  return is_bf16_ ? mixed::as_bf16(ctx, x) : x;
}

Var TransformerLayer::residual(Context& ctx, const Sublayer& sublayer, Var x, Ids noise_keys,
                               FunctionRef<Var(Var)> body) const {
  const bool is_pre_norm = shape_.norm.position == NormSpec::Position::pre;
  const NormOutput normed = !is_bf16_     ? NormOutput::fp32
                            : is_pre_norm ? NormOutput::bf16
                                          : NormOutput::fp32_and_bf16;
  const Var inner = body(is_pre_norm ? sublayer.norm(ctx, x, normed) : as_input(ctx, x));
  x = sublayer.output(ctx, inner,
                      {.dropout = sublayer.dropout, .noise_keys = noise_keys, .residual = x});
  return is_pre_norm ? x : sublayer.norm(ctx, x, normed);
}

Var TransformerLayer::self_attention(Context& ctx, Var x, const Positions& positions,
                                     const View& view) const {
  const Index size = shape_.attention_size();
  const Var projected = self_->input(ctx, x);  // [tokens, queries + keys + values]
  positions.apply_rotary(ctx, projected.columns(0, 2 * size), view.positions);
  Var memory = projected.columns(size, 2 * size);
  Tensor appended;
  if (view.cache != nullptr && is_bf16_)
    appended = std::exchange(memory.value, (*view.cache)[cache_slot_.index]);
  else if (view.cache != nullptr)
    memory = view.cache->append(ctx, cache_slot_.index, memory);
  const Var attended = attend_with_heads(ctx, projected.columns(0, size), memory,
                                         {.heads = shape_.heads,
                                          .query_rows = view.query_rows,
                                          .key_rows = view.key_rows,
                                          .is_causal = is_causal_,
                                          .dropout = self_->inner_dropout,
                                          .noise_keys = view.noise_keys,
                                          .score_scale = float(shape_.score_scale),
                                          .score_bias = view.score_bias,
                                          .appended = appended});
  if (!view.parents.ids) return attended;
  const Index head = size / shape_.heads;
  return concatenate(ctx,
                     std::array{take_rows(ctx, projected.columns(2 * size, head), view.parents),
                                attended.columns(head, size - head)});
}

Var TransformerLayer::recur(Context& ctx, Var x, const View& view) const {
  const bool is_pre_norm = shape_.norm.position == NormSpec::Position::pre;
  const Var gates = ssru_->gates(ctx, is_pre_norm ? ssru_->norm(ctx, x) : x);
  const Var hidden = ssru(ctx, gates, view.query_rows, view.previous_cells, view.cells);
  x = add_residual(ctx, x, hidden, ssru_->dropout, view.noise_keys);
  return is_pre_norm ? x : ssru_->norm(ctx, x);
}

Var TransformerLayer::source_attention(Context& ctx, Var x, const View& view) const {
  const Sublayer& source = *source_;
  return attend_with_heads(ctx, source.input(ctx, x), view.memory,
                           {.heads = shape_.heads,
                            .query_rows = view.rows_by_source,
                            .key_rows = view.memory_table,
                            .dropout = source.inner_dropout,
                            .noise_keys = view.noise_keys,
                            .mean_weights = view.memory_weights,
                            .score_scale = float(shape_.score_scale)});
}

// dropout(f(W x)). With a gate, f(W x) is first multiplied by V x (Shazeer, 2020).
Var TransformerLayer::feed_forward(Context& ctx, Var x, Ids noise_keys) const {
  return feed_forward_.input(ctx, x,
                             {.activation = shape_.ffn.activation,
                              .gate = gate_ ? (*gate_)(ctx, x) : Var{},
                              .dropout = feed_forward_.inner_dropout,
                              .noise_keys = noise_keys});
}

}  // namespace onmt
