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

BeamSearch::BeamSearch(const TranslationModel& model, const DecodingOptions& options,
                       const LanguageModel* fused)
    : model_(model),
      fused_(fused),
      options_(options),
      encoding_(model.backend(), Context::Mode::inference),
      steps_{Context(model.backend(), Context::Mode::inference),
             Context(model.backend(), Context::Mode::inference)} {
  options.check(model.architecture().has_attention());
  if (fused != nullptr &&
      (!(fused->target_codec().vocabulary() == model.target_codec().vocabulary()) ||
       !fused->target_codec().features().empty()))
    throw InputError(
        "-lm_model needs the translation model's target vocabulary, and no features. Prepare its "
        "text with 'onmt-preprocess -data_type monotext -vocab_from MODEL'.");
}

std::vector<std::vector<Hypothesis>> BeamSearch::operator()(std::span<const TokenPair> sentences) {
  encoding_.reset();
  state_ = model_.encode(encoding_, model_.source().prepare(encoding_, sentences));
  state_.wants_attention = options_.uses_attention();
  if (fused_ != nullptr) fused_state_ = fused_->start(encoding_);
  banned_ =
      encoding_.upload(std::array{kPad, kBegin, options_.ban_unk_token ? kUnknown : kPad, kEnd});

  std::vector<Beam> beams;
  Rows rows;
  Index likely_steps = longest_source_ = 0;
  for (std::int32_t i = 0; i < std::ssize(sentences); ++i) {
    const Index length = std::ssize(sentences[i].source);
    longest_source_ = std::max(longest_source_, length);
    likely_steps += std::min(options_.length_limit(length), length + length / 2 + 5);
    beams.emplace_back(options_, length);
    rows.words.push_back(kBegin);
    rows.sentences.push_back(i);
    rows.parents.push_back(i);
  }
  for (DecoderState* state : {&state_, &fused_state_})
    state->cache.expect_rows(likely_steps * options_.beam_size);

  const Codec& target = model_.target_codec();
  for (Index t = 0; !rows.words.empty(); ++t) {
    if (t < (target.features_lag() ? 2 : 1))
      rows.features.assign(rows.words.size() * target.features().size(), kBegin);
    rows = step(steps_[t % 2], rows, t, beams);
  }

  std::vector<std::vector<Hypothesis>> results(beams.size());
  std::ranges::transform(beams, results.begin(), &Beam::results);
  return results;
}

std::vector<TokenId> BeamSearch::predict_features(Context& ctx, Var decoded) const {
  const Index count = std::ssize(model_.target_codec().features());
  std::vector<TokenId> features(decoded.rows() * count);
  for (Index f = 0; f < count; ++f) {
    const Tensor logits = model_.target().generators()[f + 1].logits(ctx, decoded).value;
    const HostCopy ids(ctx.backend(), best_of(ctx, logits, 1, banned_).ids);
    for (Index row = 0; row < ids.rows; ++row)
      features[row * count + f] = std::max(ids[row], kUnknown);
  }
  return features;
}

// Adds the language model's logits. Returns what a softmax of the sum takes off each row, found
// from any one word.
std::vector<float> BeamSearch::fuse(Context& ctx, const Rows& rows, Tensor logits) {
  Backend& backend = ctx.backend();
  const TargetNetwork& network = fused_->target();
  const auto weight = float(options_.lm_weight);
  fused_state_.reorder(ctx, rows.parents);
  const Tensor more = network.logits(ctx, network.step(ctx, rows.words, {}, {}, fused_state_));
  const HostCopy own(backend, surprise_of_end(ctx, logits));
  const HostCopy other(backend, surprise_of_end(ctx, more));
  backend.move_rows({.from = more, .to = logits, .accumulate = true, .scale = weight});
  const HostCopy both(backend, surprise_of_end(ctx, logits));

  std::vector<float> shifts(logits.rows);
  for (Index row = 0; row < logits.rows; ++row)
    shifts[row] = both[row] - own[row] - weight * other[row];
  return shifts;
}

// A pyramid's position shares its weight among the tokens that it stands for.
std::vector<float> BeamSearch::attention_by_token(Index rows) const {
  if (!options_.uses_attention()) return {};
  const HostCopy weights(model_.backend(), state_.attention);
  const Index reduction = model_.architecture().source_reduction();
  std::vector<float> by_token;
  for (Index row = 0; row < rows; ++row)
    for (Index s = 0; s < longest_source_; ++s)
      by_token.push_back(weights(row, s / reduction) / float(reduction));
  return by_token;
}

BeamSearch::Rows BeamSearch::step(Context& ctx, const Rows& rows, Index t,
                                  std::vector<Beam>& beams) {
  Backend& backend = ctx.backend();
  ctx.reset();
  state_.reorder(ctx, rows.parents);
  const Var decoded = model_.target().step(ctx, rows.words, rows.sentences, rows.features, state_);
  const Tensor logits = model_.target().logits(ctx, decoded);
  const std::vector<float> shifts =
      fused_ != nullptr ? fuse(ctx, rows, logits) : std::vector<float>();
  const bool may_end = t >= std::max<Index>(options_.min_length, 1);
  const bool rescores_end = may_end && options_.eos_norm > 0;
  const HostCopy ends(backend, rescores_end ? surprise_of_end(ctx, logits) : Tensor{});
  const TopK best = best_of(ctx, logits, std::min(options_.beam_size, logits.cols),
                            banned_.slice(0, banned_.rows - (may_end && !rescores_end ? 1 : 0)));
  std::vector<TokenId> predicted = predict_features(ctx, decoded);
  const Ids features{predicted.data(), logits.rows, std::ssize(predicted) / logits.rows};
  const HostCopy log_probs(backend, best.log_probs);
  const HostCopy words(backend, best.ids);
  std::vector<float> weights = attention_by_token(logits.rows);
  const Tensor attention{weights.data(), logits.rows, longest_source_};
  for (Index row = 0; row < std::ssize(shifts); ++row) {
    for (Index k = 0; k < log_probs.cols; ++k) log_probs(row, k) += shifts[row];
    if (ends) ends(row, SoftmaxLoss::kNegativeLogLikelihood) -= shifts[row];
  }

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
