#include "onmt/models/language_model.h"

#include "onmt/ops/saving_memory.h"

namespace onmt {

LanguageModel::LanguageModel(Backend& backend, const Architecture& a, const Codec& /*source*/,
                             const Codec& target, const TrainingTraits& traits)
    : Model(backend, a, target, target, traits),
      truncation_(traits.bptt),
      target_(parameters(), a, traits, target,
              TargetNetwork::declare_words(parameters(), a, traits, target)) {}

Losses LanguageModel::losses(Context& ctx, const PairBatch& batch) const {
  const Ids noise_keys = batch.target.sequences.noise_keys;
  if (truncation_ == 0) {
    DecoderState state = target_.decoder().empty_state();
    const Var decoded = target_(ctx, batch.target, state).output;
    ctx.start_gradient_bucket(target_.first_output_parameter());
    return target_.losses(ctx, decoded, batch.expected, noise_keys);
  }

  const Var embedded = target_.embed(ctx, batch.target);
  ctx.start_gradient_bucket(target_.first_output_parameter());
  const auto loss_of_window = [=, this, all = batch.expected](Context& inner, const Window& window,
                                                              std::vector<Var>& carried) {
    DecoderState state = target_.decoder().empty_state();
    if (!carried.empty()) state.rows = carried;
    const TargetInput target{{.layout = window.layout, .noise_keys = window.of(noise_keys)}};
    const Var decoded = target_.decoder()(inner, window.of(embedded), target, state).output;
    carried = state.rows;
    std::vector<Generator::Targets> expected = all;
    for (Generator::Targets& targets : expected) targets = window.of(targets);
    return target_.losses(inner, decoded, expected, window.of(noise_keys));
  };
  return truncated_loss(ctx, batch.layout(), truncation_, std::ssize(batch.expected),
                        loss_of_window);
}

}  // namespace onmt
