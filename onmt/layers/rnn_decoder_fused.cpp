// On a GPU, a recurrent decoder's time goes into launching its small kernels. Here each kernel
// writes where the next product reads, so that a cell's input and state need one product, and
// dropout needs no kernel.
#include "onmt/layers/rnn_decoder.h"
#include "onmt/ops/linear.h"
#include "onmt/ops/rows.h"

namespace onmt {

bool RnnDecoder::can_fuse(const Context& ctx) const {
  const RnnShape& shape = stack_.shape();
  return ctx.backend().mode().uses_fused_rnn && ctx.is_training() && feed_weight_ != nullptr &&
         attention_ && attention_->linear_weights() && shape.cell != CellType::gru &&
         !shape.residual && !shape.is_variational;
}

Var RnnDecoder::run_fused(Context& ctx, Var word_gates, const TargetInput& target, Memory memory,
                          DecoderState& state) const {
  const Layout& layout = target.sequences.layout;
  const std::vector<RnnStack::Layer>& layers = stack_.layers();
  const Index size = stack_.shape().hidden_size, depth = std::ssize(layers), slots = layout.slots();
  const auto left = [&](Var joined) { return joined.columns(0, size); };
  const auto right = [&](Var joined) { return joined.columns(size, size); };

  const SourceAttention::LinearWeights attention = *attention_->linear_weights();
  if (attention.query != nullptr)
    memory.keys = linear_transposed(ctx, memory.values, *attention.query);
  const JoinedWeights output_weights(ctx, attention.summary, attention.state);

  // A layer's input is [what lies below it, its last state]. Below the first lies the decoder's
  // last output, so those inputs are one matrix, which holds all outputs.
  const Var fed = ctx.make(slots + layout.rows(), 2 * size);
  const Var outputs = fed.slice(slots, layout.rows());
  std::vector<RnnState> states = as_rnn_states({&state[layer_states_], 2 * layers.size()});
  std::vector<JoinedWeights> weights;
  std::vector<Var> inputs;
  for (Index i = 0; i < depth; ++i) {
    weights.emplace_back(ctx, i == 0 ? *feed_weight_ : layers[i].input_weight,
                         *layers[i].recurrence.weight, i == 0 ? nullptr : &layers[i].bias);
    inputs.push_back(i == 0 ? fed.slice(0, slots) : ctx.make(slots, 2 * size));
    clear(ctx.backend(), inputs[i].value);
    if (states[i].hidden) copy_into(ctx, right(inputs[i]), states[i].hidden.slice(0, slots));
  }
  if (state[feed_]) copy_into(ctx, left(inputs[0]), state[feed_].slice(0, slots));

  for (Index t = 0; t < layout.steps(); ++t) {
    const Index rows = layout.width(t);
    const Ids noise_keys = layout.at(target.sequences.noise_keys, t);
    const Var attended = ctx.make(rows, 2 * size);  // [context, the top layer's state]
    for (Index i = 0; i < depth; ++i) {
      const Var gates =
          i == 0 ? layout.at(word_gates, t) : ctx.make_overwritten(rows, word_gates.cols());
      weights[i].multiply(ctx, gates, inputs[i].slice(0, rows), /*accumulate=*/i == 0);
      inputs[i] = i == 0 ? layout.at(outputs, t) : ctx.make(rows, 2 * size);
      const bool is_top = i + 1 == depth;
      const Recurrence& recurrence = layers[i].recurrence;
      states[i] = {
          right(inputs[i]),
          rnn_cell_into(
              ctx, recurrence.type, recurrence.gradient_clip, gates, states[i].cell.slice(0, rows),
              {right(inputs[i]), is_top ? right(attended) : left(inputs[i + 1].slice(0, rows)),
               is_top ? DropoutSite() : layers[i + 1].dropout, noise_keys})};
    }
    attend(ctx, right(attended), memory, target.sentences.slice(0, rows), nullptr, left(attended));
    const Var mixture = ctx.make_overwritten(rows, size);
    output_weights.multiply(ctx, mixture, attended, /*accumulate=*/false);
    rnn_cell_into(ctx, CellType::tanh, 0, mixture, {},
                  {ctx.make(rows, size), left(inputs[0]), dropout_, noise_keys});
  }
  state[feed_] = left(inputs[0]);
  std::ranges::copy(flattened(states), &state[layer_states_]);
  return left(outputs);
}

}  // namespace onmt
