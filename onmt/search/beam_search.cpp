#include "onmt/search/beam_search.h"

#include <algorithm>

namespace onmt {
namespace {

TopK best_of(Context& ctx, Tensor logits, Index k, Ids banned) {
  const TopK best{.logits = logits,
                  .banned = banned,
                  .log_probs = ctx.scratch(logits.rows, k),
                  .ids = ctx.scratch<TokenId>(logits.rows, k)};
  ctx.backend().top_k(best);
  return best;
}

// Its negative log-probability in each row.
Tensor surprise_of_end(Context& ctx, Tensor logits) {
  const SoftmaxLoss loss{.logits = ctx.scratch(logits.rows, logits.cols),
                         .targets = ctx.upload(std::vector(logits.rows, kEnd)),
                         .results = ctx.scratch(logits.rows, SoftmaxLoss::kColumns)};
  ctx.backend().move_rows({.from = logits, .to = loss.logits});
  ctx.backend().softmax_loss(loss);
  return loss.results;
}

}  // namespace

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
  banned_ =
      encoding_.upload(std::array{kPad, kBegin, options_.ban_unk_token ? kUnknown : kPad, kEnd});

  std::vector<Beam> beams;
  Rows rows;
  for (std::int32_t i = 0; i < std::ssize(sentences); ++i) {
    beams.emplace_back(options_, std::ssize(sentences[i].ids));
    rows.words.push_back(kBegin);
    rows.sentences.push_back(i);
    rows.parents.push_back(i);
  }
  const Codec& target = model_.target_codec();
  for (Index t = 0; !rows.words.empty(); ++t) {
    if (t < (target.features_lag() ? 2 : 1))
      rows.features.assign(rows.words.size() * target.features().size(), kBegin);
    rows = step(steps_[t % 2], rows, t, state, beams);
  }

  std::vector<std::vector<Hypothesis>> results(beams.size());
  std::ranges::transform(beams, results.begin(), &Beam::results);
  return results;
}

std::vector<TokenId> BeamSearch::predict_features(Context& ctx, Var decoded) const {
  const Index count = std::ssize(model_.feature_generators());
  std::vector<TokenId> features(decoded.rows() * count);
  for (Index f = 0; f < count; ++f) {
    const Tensor logits = model_.feature_generators()[f].logits(ctx, decoded);
    const HostCopy ids(ctx.backend(), best_of(ctx, logits, 1, banned_).ids);
    for (Index row = 0; row < ids.rows; ++row)
      features[row * count + f] = std::max(ids[row], kUnknown);
  }
  return features;
}

BeamSearch::Rows BeamSearch::step(Context& ctx, const Rows& rows, Index t, DecoderState& state,
                                  std::vector<Beam>& beams) const {
  Backend& backend = ctx.backend();
  ctx.reset();
  state.reorder(ctx, ctx.upload(rows.parents));
  const Var decoded = model_.decode(
      ctx, model_.prepare_step(ctx, rows.words, rows.sentences, rows.features), state);
  const Tensor logits = model_.logits(ctx, decoded);
  const bool may_end = t >= std::max<Index>(options_.min_length, 1);
  const bool rescores_end = may_end && options_.eos_norm > 0;
  const HostCopy ends(backend, rescores_end ? surprise_of_end(ctx, logits) : Tensor{});
  const TopK best = best_of(ctx, logits, std::min(options_.beam_size, logits.cols),
                            banned_.slice(0, banned_.rows - (may_end && !rescores_end ? 1 : 0)));
  std::vector<TokenId> predicted = predict_features(ctx, decoded);
  const Ids features{predicted.data(), logits.rows, std::ssize(predicted) / logits.rows};
  const HostCopy log_probs(backend, best.log_probs);
  const HostCopy words(backend, best.ids);
  const HostCopy attention(backend, options_.uses_attention() ? state.attention : Tensor{});

  Rows next;
  for (Index first = 0; first < logits.rows;) {
    const std::int32_t sentence = rows.sentences[first];
    Beam& beam = beams[sentence];
    const Index count = std::ssize(beam.live());
    beam.advance({log_probs.slice(first, count), words.slice(first, count),
                  attention.slice(first, count),
                  ends.slice(first, count).columns(SoftmaxLoss::kNegativeLogLikelihood, 1),
                  features.slice(first, count)});
    for (const Beam::Live& live : beam.live()) {
      next.words.push_back(live.word);
      next.sentences.push_back(sentence);
      for (const TokenId feature : beam.features_of(live)) next.features.push_back(feature);
      next.parents.push_back(std::int32_t(first + live.parent));
    }
    first += count;
  }
  return next;
}

}  // namespace onmt
