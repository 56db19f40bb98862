#include "onmt/layers/rnn_decoder.h"

#include "onmt/ops/linear.h"
#include "onmt/ops/rows.h"

namespace onmt {
namespace {

LstmStack::Shape with_side_input(LstmStack::Shape shape, bool has_side_input) {
  shape.has_side_input = has_side_input;
  return shape;
}

}  // namespace

void DecoderState::reorder(Context& ctx, Ids parents) {
  const auto follow = [&](Var& rows) {
    if (rows) rows = gather(ctx, rows, parents);
  };
  for (LstmState& layer : layers) {
    follow(layer.hidden);
    follow(layer.cell);
  }
  follow(feed);
}

RnnDecoder::RnnDecoder(ParameterStore& store, LstmStack::Shape shape, bool input_feed,
                       std::optional<GlobalAttention::Score> attention)
    : size_(shape.hidden_size),
      stack_(store, "decoder", with_side_input(shape, input_feed)),
      dropout_("decoder.output", shape.dropout) {
  if (input_feed) feed_weight_ = &store.weight("decoder.feed_weight", 4 * size_, size_);
  if (attention) attention_.emplace(store, *attention, size_);
}

DecoderState RnnDecoder::start(Context& ctx, Var encoder_outputs, const SourceInput& source,
                               std::vector<LstmState> layers) const {
  return {.memory = {.keys = attention_ ? attention_->keys(ctx, encoder_outputs) : Var{},
                     .values = encoder_outputs,
                     .spans = source.spans,
                     .longest = source.layout.steps()},
          .layers = std::move(layers)};
}

Var RnnDecoder::operator()(Context& ctx, Var embedded, const TargetInput& target,
                           DecoderState& state) const {
  const Layout& layout = target.layout;
  const Var word_gates = stack_.first_gates(ctx, embedded);  // [tokens, 4 * hidden]
  const Var outputs = ctx.make(layout.rows(), size_);

  for (Index t = 0; t < layout.steps(); ++t) {
    const Index rows = layout.width(t);
    const Ids noise_keys = layout.at(target.noise_keys, t);
    const Var gates = layout.at(word_gates, t);
    if (feed_weight_ != nullptr) add_linear(ctx, gates, state.feed.slice(0, rows), *feed_weight_);

    Var output = stack_.step(ctx, layout.at(embedded, t), gates, state.layers, noise_keys);
    if (attention_) {
      const Attended attended =
          (*attention_)(ctx, output, state.memory, target.sentences.slice(0, rows));
      output = attended.summary;
      state.attention = attended.weights;
    }
    state.feed = dropout_(ctx, output, noise_keys);
    copy_into(ctx, layout.at(outputs, t), state.feed);
  }
  return outputs;
}

}  // namespace onmt
