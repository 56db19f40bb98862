#include "onmt/search/beam_search.h"

#include <algorithm>

namespace onmt {

BeamSearch::BeamSearch(const TranslationModel& model, const DecodingOptions& options)
    : model_(model),
      options_(options),
      encoding_(model.backend(), Context::Mode::inference),
      steps_{Context(model.backend(), Context::Mode::inference),
             Context(model.backend(), Context::Mode::inference)} {
  options.check(model.architecture().has_attention());
}

std::vector<std::vector<Hypothesis>> BeamSearch::operator()(std::span<const Sentence> sentences) {
  encoding_.reset();
  DecoderState state = model_.encode(encoding_, model_.prepare_source(encoding_, sentences));
  const Ids banned_at_first = encoding_.upload(std::array{kPad, kBegin, kEnd});

  std::vector<Beam> beams;
  Rows rows;
  for (std::int32_t i = 0; i < std::ssize(sentences); ++i) {
    beams.emplace_back(options_, std::ssize(sentences[i].ids));
    rows.words.push_back(kBegin);
    rows.sentences.push_back(i);
    rows.parents.push_back(i);
  }
  for (Index t = 0; !rows.words.empty(); ++t)
    rows = step(steps_[t % 2], rows, banned_at_first.slice(0, t == 0 ? 3 : 2), state, beams);

  std::vector<std::vector<Hypothesis>> results(beams.size());
  std::ranges::transform(beams, results.begin(), &Beam::results);
  return results;
}

BeamSearch::Rows BeamSearch::step(Context& ctx, const Rows& rows, Ids banned, DecoderState& state,
                                  std::vector<Beam>& beams) const {
  Backend& backend = ctx.backend();
  ctx.reset();
  state.reorder(ctx, ctx.upload(rows.parents));
  const Var decoded =
      model_.decode(ctx, model_.prepare_step(ctx, rows.words, rows.sentences), state);
  const Tensor logits = model_.logits(ctx, decoded);
  const Index k = std::min(options_.beam_size, logits.cols);
  const TopK best{.logits = logits,
                  .banned = banned,
                  .log_probs = ctx.scratch(logits.rows, k),
                  .ids = ctx.scratch<TokenId>(logits.rows, k)};
  backend.top_k(best);

  const HostCopy log_probs(backend, best.log_probs);
  const HostCopy words(backend, best.ids);
  const HostCopy attention(backend, options_.uses_attention() ? state.attention : Tensor{});

  Rows next;
  for (Index first = 0; first < logits.rows;) {
    const std::int32_t sentence = rows.sentences[first];
    Beam& beam = beams[sentence];
    const Index count = std::ssize(beam.live());
    beam.advance(
        {log_probs.slice(first, count), words.slice(first, count), attention.slice(first, count)});
    for (const Beam::Live& live : beam.live()) {
      next.words.push_back(live.word);
      next.sentences.push_back(sentence);
      next.parents.push_back(std::int32_t(first + live.parent));
    }
    first += count;
  }
  return next;
}

}  // namespace onmt
