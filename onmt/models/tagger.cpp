#include "onmt/models/tagger.h"

#include "onmt/ops/crf_loss.h"
#include "onmt/ops/saving_memory.h"

namespace onmt {

Tagger::Tagger(Backend& backend, const Architecture& a, const Codec& source, const Codec& target,
               const TrainingTraits& traits)
    : Model(backend, a, source, target, traits),
      truncation_(traits.bptt),
      source_(parameters(), a, traits, source, nullptr),
      dropout_("encoder.output", source_.encoder().wants_output_dropout() ? traits.dropout : 0),
      generator_(parameters(), "generator",
                 parameters().weight("generator.weight", target.vocabulary().size(),
                                     (a.linear_skips ? 2 : 1) * a.rnn_size),
                 {.label_smoothing = float(traits.label_smoothing)}) {
  if (source.tokenizer().splits_words() || target.tokenizer().splits_words())
    throw InputError(
        "A tagger needs one tag for each word as it was written. Prepare the data without subwords "
        "or a tokenizer.");
  if (!target.features().empty())
    throw InputError("A tagger predicts one tag, and these have features. Join them into one.");
  const Index tags = target.vocabulary().size();
  if (a.has_crf()) transitions_ = &parameters().weight("crf.transitions", tags + 2, tags);
}

void Tagger::prepare_sorted(Context& ctx, std::span<const TokenPair> pairs,
                            PairBatch& batch) const {
  batch.source = source_.prepare(ctx, pairs);
  const Sequences& sequences = batch.source.sequences();
  std::vector<TokenId> tags(sequences.layout.rows(), kNoRow);
  for (Index s = 0; s < std::ssize(pairs); ++s) {
    require(pairs[s].target.size() == pairs[s].source.size(), "a token lacks its tag");
    for (Index t = 0; t < std::ssize(pairs[s].target); ++t)
      tags[sequences.row(s, t)] = pairs[s].target[t];
  }
  batch.expected = {generator_.prepare(ctx, std::move(tags))};
}

Var Tagger::read(Context& ctx, const SourceInput& source) const {
  return dropout_(ctx, source_(ctx, source).outputs, source.sequences().noise_keys);
}

Losses Tagger::losses(Context& ctx, const PairBatch& batch) const {
  const Sequences& sequences = batch.source.sequences();
  const Generator::Targets tags = batch.expected[0];
  if (transitions_ != nullptr)
    return {crf_loss(ctx, scores(ctx, batch.source), *transitions_, sequences.table, tags.words)};
  if (truncation_ == 0) return {generator_.loss(ctx, read(ctx, batch.source), tags, {})};

  const auto loss_of_window = [=, this, x = source_.embed(ctx, batch.source),
                               keys = sequences.noise_keys](Context& inner, const Window& window,
                                                            std::vector<Var>& carried) {
    std::vector<RnnState> states = as_rnn_states(carried);
    const Encoded encoded = source_.encoder().forward_only()->run(
        inner, window.of(x),
        {.layout = window.layout, .noise_keys = window.of(keys), .states = &states});
    carried = flattened(states);
    const Var output = dropout_(inner, encoded.outputs, window.of(keys));
    return Losses{generator_.loss(inner, output, window.of(tags), {})};
  };
  return truncated_loss(ctx, sequences.layout, truncation_, 1, loss_of_window);
}

}  // namespace onmt
