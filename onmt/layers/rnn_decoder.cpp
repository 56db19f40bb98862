#include "onmt/layers/rnn_decoder.h"

#include <algorithm>

#include "onmt/ops/rows.h"

namespace onmt {

RnnDecoder::RnnDecoder(ParameterStore& store, const RnnShape& shape, const Options& options)
    : bridge_(store, options.bridge, options.encoder_layers, shape),
      stack_(store, "decoder", shape),
      dropout_("decoder.output", shape.dropout) {
  if (shape.has_side_input)
    feed_weight_ =
        &store.weight("decoder.feed_weight", first_parameter().rows(), shape.hidden_size);
  if (options.attention != nullptr)
    attention_ = options.attention->declare(store, {shape.hidden_size, options.score});
}

DecoderState RnnDecoder::start(Context& ctx, const Encoded& encoded,
                               const Sequences& source) const {
  DecoderState state = empty_state();
  std::ranges::copy(flattened(bridge_(ctx, encoded.final_states)), &state[layer_states_]);
  if (!attention_) return state;
  state[values_] = gather(ctx, encoded.outputs, source.memory_rows);
  state[keys_] = attention_->keys(ctx, state[values_]);
  state.source = {
      .spans = source.spans, .longest = source.layout.steps(), .on_host = source.rows_in_spans()};
  return state;
}

Decoded RnnDecoder::operator()(Context& ctx, Var embedded, const TargetInput& target,
                               DecoderState& state) const {
  const Layout& layout = target.sequences.layout;
  const UniqueRows& words = target.step.same_word;
  const UniqueRows& parents = target.step.same_parent;
  const Memory memory{state[keys_] ? state[keys_] : state[values_], state[values_],
                      state.source.spans, state.source.longest};
  std::vector<RnnState> layers =
      as_rnn_states({&state[layer_states_], 2 * std::size_t(stack_.shape().layers)});

  const Var word_gates =
      words.expand(ctx, stack_.first_gates(ctx, words.deduplicate(ctx, embedded)));
  if (can_fuse(ctx)) return {run_fused(ctx, word_gates, target, memory, state)};
  Decoded decoded{ctx.make(layout.rows(), stack_.shape().hidden_size)};
  for (Index t = 0; t < layout.steps(); ++t) {
    const Index rows = layout.width(t);
    const Ids noise_keys = layout.at(target.sequences.noise_keys, t);
    const Var gates = layout.at(word_gates, t);
    if (feed_weight_ != nullptr)
      add_linear(ctx, stack_.input_part(gates), state[feed_].slice(0, rows), *feed_weight_,
                 parents);
    Var output = stack_.step(ctx, layout.at(embedded, t), gates, layers, noise_keys, parents);
    if (attention_) {
      const Attended attended = (*attention_)(ctx, output, memory, target.sentences.slice(0, rows));
      output = attended.context;
      decoded.attention = decoded.alignment = attended.weights;
    }
    output = dropout_(ctx, output, noise_keys);
    if (feed_weight_ != nullptr) state[feed_] = output;
    copy_into(ctx, layout.at(decoded.output, t), output);
  }
  std::ranges::copy(flattened(layers), &state[layer_states_]);
  return decoded;
}

Decoded SourcelessRnnDecoder::operator()(Context& ctx, Var embedded, const TargetInput& target,
                                         DecoderState& state) const {
  const Sequences& sequences = target.sequences;
  std::vector<RnnState> layers = as_rnn_states(state.rows);
  const Encoded read = stack_.run(
      ctx, embedded,
      {.layout = sequences.layout, .noise_keys = sequences.noise_keys, .states = &layers});
  state.rows = flattened(layers);
  return {dropout_(ctx, read.outputs, sequences.noise_keys)};
}

}  // namespace onmt
