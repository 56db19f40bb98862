#include "onmt/layers/rnn_decoder.h"

#include "onmt/ops/rows.h"

namespace onmt {
namespace {

RnnShape with_side_input(RnnShape shape, bool has_side_input) {
  shape.has_side_input = has_side_input;
  return shape;
}

}  // namespace

RnnDecoder::RnnDecoder(ParameterStore& store, const RnnShape& shape, const Options& options)
    : bridge_(store, options.bridge, options.encoder_layers, shape),
      stack_(store, "decoder", with_side_input(shape, options.input_feed)),
      dropout_("decoder.output", shape.dropout) {
  if (options.input_feed)
    feed_weight_ =
        &store.weight("decoder.feed_weight", first_parameter().rows(), shape.hidden_size);
  if (options.attention != nullptr)
    attention_ = options.attention->declare(store, {shape.hidden_size, options.score});
}

DecoderState RnnDecoder::start(Context& ctx, const Encoded& encoded,
                               const Sequences& source) const {
  DecoderState state{.layers = bridge_(ctx, encoded.final_states)};
  if (!attention_) return state;
  const Var values = gather(ctx, encoded.outputs, source.memory_rows);
  state.memory = {attention_->keys(ctx, values), values, source.spans, source.layout.steps()};
  state.host_rows = source.rows_in_spans();
  return state;
}

Var RnnDecoder::operator()(Context& ctx, Var embedded, const TargetInput& target,
                           DecoderState& state) const {
  const Layout& layout = target.sequences.layout;
  const UniqueRows& words = state.same_word;
  const Var word_gates =
      words.for_all_rows(ctx, stack_.first_gates(ctx, words.one_of_each(ctx, embedded)));
  const Var outputs = ctx.make(layout.rows(), stack_.shape().hidden_size);

  for (Index t = 0; t < layout.steps(); ++t) {
    const Index rows = layout.width(t);
    const Ids noise_keys = layout.at(target.sequences.noise_keys, t);
    const Var gates = layout.at(word_gates, t);
    if (feed_weight_ != nullptr)
      add_linear(ctx, stack_.input_part(gates), state.feed.slice(0, rows), *feed_weight_,
                 state.same_parent);

    Var output = stack_.step(ctx, layout.at(embedded, t), gates, state.layers, noise_keys,
                             state.same_parent);
    if (attention_) {
      const Attended attended =
          (*attention_)(ctx, output, state.memory, target.sentences.slice(0, rows));
      output = attended.summary;
      state.attention = state.alignment = attended.weights;
    }
    state.feed = dropout_(ctx, output, noise_keys);
    copy_into(ctx, layout.at(outputs, t), state.feed);
  }
  return outputs;
}

Var SourcelessRnnDecoder::operator()(Context& ctx, Var embedded, const TargetInput& target,
                                     DecoderState& state) const {
  const Sequences& sequences = target.sequences;
  const bool is_recomputed = stack_.shape().recomputes && ctx.is_training();
  const Encoded read = stack_.run(ctx, embedded,
                                  {.layout = sequences.layout,
                                   .noise_keys = sequences.noise_keys,
                                   .states = is_recomputed ? nullptr : &state.layers});
  return dropout_(ctx, read.outputs, sequences.noise_keys);
}

}  // namespace onmt
