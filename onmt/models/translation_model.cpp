#include "onmt/models/translation_model.h"

namespace onmt {

TranslationModel::TranslationModel(Backend& backend, const Architecture& a, const Codec& source,
                                   const Codec& target, const TrainingTraits& traits)
    : Model(backend, a, source, target, traits),
      target_words_(TargetNetwork::declare_words(parameters(), a, traits, target)),
      source_(parameters(), a, traits, source, a.share_embeddings ? &target_words_ : nullptr),
      target_(parameters(), a, traits, target, target_words_) {
  if (a.share_embeddings && !(source.vocabulary() == target.vocabulary()))
    throw InputError(
        "-share_embeddings needs one vocabulary for both sides. Run onmt-preprocess with "
        "-share_vocab, or set -share_embeddings false.");
}

void TranslationModel::select_embedding_rows(std::span<const TokenPair> pairs) const {
  target_.select_embedding_rows(backend(), pairs, source_.select_embedding_rows(backend(), pairs));
}

void TranslationModel::prepare_sorted(Context& ctx, std::span<const TokenPair> pairs,
                                      PairBatch& batch) const {
  batch.source = source_.prepare(ctx, pairs);
  target_.prepare(ctx, pairs, batch);
}

DecoderState TranslationModel::encode(Context& ctx, const SourceInput& source) const {
  const Encoded encoded = source_(ctx, source);
  ctx.start_gradient_bucket(target_.decoder().first_parameter());
  return target_.decoder().start(ctx, encoded, source.levels.back());
}

Losses TranslationModel::losses(Context& ctx, const PairBatch& batch) const {
  DecoderState state = encode(ctx, batch.source);
  const Var decoded = target_(ctx, batch.target, state).output;
  ctx.start_gradient_bucket(target_.first_output_parameter());
  return target_.losses(ctx, decoded, batch.expected, batch.target.sequences.noise_keys);
}

std::vector<const Parameter*> TranslationModel::gradient_bucket_starts() const {
  return {&target_.first_output_parameter(), &target_.decoder().first_parameter()};
}

}  // namespace onmt
