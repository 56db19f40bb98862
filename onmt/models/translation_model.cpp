#include "onmt/models/translation_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onmt/base/random.h"

namespace onmt {
namespace {

const Architecture& checked(const Architecture& a, const TrainingTraits& traits,
                            const Codec& source, const Codec& target) {
  a.check();
  traits.check(a);
  if (a.share_embeddings && !(source.vocabulary() == target.vocabulary()))
    throw InputError(
        "-share_embeddings needs one vocabulary for both sides. Run onmt-preprocess with "
        "-share_vocab, or set -share_embeddings false.");
  return a;
}

// A softmax over all words gives every row a gradient.
const Parameter& declare_output_weight(ParameterStore& store, const char* name, Index words,
                                       Index size, const TrainingTraits& traits) {
  return traits.sample_vocab > 0 ? store.table(name, words, size) : store.weight(name, words, size);
}

const Parameter& declare_target_embedding(ParameterStore& store, const Architecture& a,
                                          const TrainingTraits& traits, Index words) {
  const char* name = a.share_embeddings ? "shared_embedding" : "target_embedding";
  return a.share_decoder_embeddings
             ? declare_output_weight(store, name, words, a.target_vector_size(), traits)
             : store.table(name, words, a.target_vector_size(), traits.frozen_target_columns);
}

std::vector<Embedding::Feature> features_of(const Codec& codec, const Architecture& a,
                                            const std::vector<Index>& sizes) {
  if (sizes.size() > codec.features().size())
    throw InputError(
        "{} sizes of feature embeddings are given, and the data has {} features. Give fewer.",
        sizes.size(), codec.features().size());
  std::vector<Embedding::Feature> features;
  for (const Vocabulary& values : codec.features()) {
    const Index size = a.feat_merge == Embedding::Merge::sum ? a.feat_vec_size
                       : features.size() < sizes.size()
                           ? sizes[features.size()]
                           : Index(std::pow(double(values.size()), a.feat_vec_exponent));
    features.push_back({values.size(), size});
  }
  return features;
}

template <class T>
std::optional<T> value_if(bool condition, T value) {
  return condition ? std::optional(value) : std::nullopt;
}

std::vector<TokenId> distinct(std::vector<TokenId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace

TranslationModel::TranslationModel(Backend& backend, const Architecture& a, Codec source,
                                   Codec target, const TrainingTraits& traits)
    : architecture_(checked(a, traits, source, target)),
      source_codec_(std::move(source)),
      target_codec_(std::move(target)),
      store_(backend),
      target_embedding_(
          store_, "target",
          declare_target_embedding(store_, a, traits, target_codec_.vocabulary().size()),
          features_of(target_codec_, a, a.tgt_feat_vec_sizes), a.feat_merge),
      source_embedding_(store_, "source",
                        a.share_embeddings
                            ? target_embedding()
                            : store_.table("source_embedding", source_codec_.vocabulary().size(),
                                           a.source_vector_size(), traits.frozen_source_columns),
                        features_of(source_codec_, a, a.src_feat_vec_sizes), a.feat_merge),
      source_dropout_("source_embedding", traits.dropout_input ? traits.dropout : 0),
      target_dropout_("target_embedding", traits.dropout_input ? traits.dropout : 0),
      encoder_(
          store_,
          {a.encoder_layers(), source_embedding_.size(), a.rnn_size, traits.dropout, a.residual},
          value_if(a.encoder_type == Architecture::EncoderType::brnn, a.brnn_merge)),
      bridge_(store_, a.bridge, a.encoder_layers(), a.decoder_layers(), a.rnn_size),
      decoder_(
          store_,
          {a.decoder_layers(), target_embedding_.size(), a.rnn_size, traits.dropout, a.residual},
          a.input_feed, value_if(a.has_attention(), a.global_attention)),
      generator_(
          store_, "generator",
          a.share_decoder_embeddings
              ? target_embedding()
              : declare_output_weight(store_, "generator.weight", target_embedding().rows(),
                                      a.rnn_size, traits),
          {float(traits.label_smoothing), float(traits.sampled_gradient), traits.sample_vocab}) {
  for (const Vocabulary& values : target_codec_.features()) {
    const std::string name = fmt::format("generator.feature{}", feature_generators_.size() + 1);
    feature_generators_.emplace_back(store_, name,
                                     store_.weight(name + ".weight", values.size(), a.rnn_size),
                                     Generator::Training{});
  }
}

void TranslationModel::expect(std::span<const TokenPair> pairs) const {
  std::vector<TokenId> target_ids = {kBegin};
  if (generator_.has_candidates()) target_ids.push_back(kEnd);
  std::vector<TokenId> own_source_ids;
  std::vector<TokenId>& source_ids = architecture_.share_embeddings ? target_ids : own_source_ids;
  std::uint64_t seed = 0;
  for (const TokenPair& pair : pairs) {
    source_ids.insert(source_ids.end(), pair.source.begin(), pair.source.end());
    target_ids.insert(target_ids.end(), pair.target.begin(), pair.target.end());
    seed += Random(pair.noise_seed).next();
  }
  if (!architecture_.share_embeddings)
    source_embedding().select_rows(backend(), distinct(std::move(own_source_ids)));
  target_ids = distinct(std::move(target_ids));
  target_embedding().select_rows(backend(), target_ids);
  source_embedding_.select_features(backend());
  target_embedding_.select_features(backend());
  // Last, since this widens the selection of a tied table.
  if (generator_.has_candidates()) generator_.draw_candidates(backend(), target_ids, seed);
}

PairBatch TranslationModel::prepare(Context& ctx, std::span<const TokenPair> pairs) const {
  std::vector<Index> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return pairs[i].target.size(); });

  std::vector<Sentence> sources;
  std::vector<Sentence> targets;
  for (const Index i : order) {
    sources.push_back({pairs[i].source, pairs[i].noise_seed, pairs[i].source_features});
    targets.push_back({pairs[i].target, pairs[i].noise_seed, pairs[i].target_features});
  }
  PairBatch batch{.source = prepare_source(ctx, sources),
                  .target = prepare_target(ctx, target_embedding_, targets, kBegin, kEnd,
                                           target_codec_.features_lag()),
                  .pair_in_slot = std::move(order)};
  batch.expected = generator_.prepare(ctx, batch.target.expected);
  const Index features = target_embedding_.features();
  for (Index f = 0; f < features; ++f)
    batch.expected_features.push_back(feature_generators_[f].prepare(
        ctx, column_of(batch.target.expected_features, f, features)));
  return batch;
}

SourceInput TranslationModel::prepare_source(Context& ctx,
                                             std::span<const Sentence> sentences) const {
  return onmt::prepare_source(ctx, source_embedding_, sentences);
}

TargetInput TranslationModel::prepare_step(Context& ctx, std::span<const TokenId> words,
                                           std::span<const std::int32_t> sentences,
                                           std::span<const TokenId> features) const {
  return onmt::prepare_step(ctx, target_embedding_, words, sentences, features);
}

Tensor TranslationModel::loss(Context& ctx, const PairBatch& batch, Tensor loss_scale) const {
  DecoderState state = encode(ctx, batch.source);
  const Var decoded = decode(ctx, batch.target, state);
  ctx.mark_first_use(*marks()[0]);
  if (!ctx.is_training() || feature_generators_.empty())
    return generator_.loss(ctx, decoded, batch.expected, batch.target.noise_keys, loss_scale);

  // The features' losses are added once backward has found them. They stay out of the likelihood.
  const auto losses = std::make_shared<std::vector<Tensor>>();
  ctx.on_backward([losses](Backend& backend) {
    for (const Tensor& more : std::span(*losses).subspan(1))
      backend.move_rows({.from = more.columns(SoftmaxLoss::kLoss, 1),
                         .to = losses->front().columns(SoftmaxLoss::kLoss, 1),
                         .accumulate = true});
  });
  losses->push_back(
      generator_.loss(ctx, decoded, batch.expected, batch.target.noise_keys, loss_scale));
  for (std::size_t f = 0; f < feature_generators_.size(); ++f)
    losses->push_back(
        feature_generators_[f].loss(ctx, decoded, batch.expected_features[f], {}, loss_scale));
  return losses->front();
}

// A tied output weight is an embedding too, and so is not final until the end. Tables travel then.
std::array<const Parameter*, 2> TranslationModel::marks() const {
  const bool weight_waits = architecture_.share_decoder_embeddings || generator_.has_candidates();
  return {weight_waits ? &generator_.bias() : &generator_.weight(), &decoder_.first_parameter()};
}

DecoderState TranslationModel::encode(Context& ctx, const SourceInput& source) const {
  const Var embedded =
      source_dropout_(ctx, source_embedding_(ctx, source.words), source.noise_keys);
  const Encoded encoded = encoder_(ctx, embedded, source);
  ctx.mark_first_use(*marks()[1]);
  return decoder_.start(ctx, encoded.outputs, source, bridge_(ctx, encoded.final_states));
}

Var TranslationModel::decode(Context& ctx, const TargetInput& target, DecoderState& state) const {
  const Var embedded =
      target_dropout_(ctx, target_embedding_(ctx, target.words), target.noise_keys);
  return decoder_(ctx, embedded, target, state);
}

}  // namespace onmt
