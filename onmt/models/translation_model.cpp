#include "onmt/models/translation_model.h"

#include <algorithm>
#include <numeric>

#include "onmt/ops/linear.h"
#include "onmt/ops/softmax_loss.h"

namespace onmt {
namespace {

const Architecture& checked(const Architecture& a, const Codec& source, const Codec& target) {
  a.check();
  if (a.share_embeddings && !(source.vocabulary() == target.vocabulary()))
    throw InputError(
        "-share_embeddings needs one vocabulary for both sides. Run onmt-preprocess with "
        "-share_vocab, or set -share_embeddings false.");
  return a;
}

// The output layer gives every row of a tied table a gradient, so that one is dense.
const Parameter& declare_target_embedding(ParameterStore& store, const Architecture& a,
                                          Index words) {
  const char* name = a.share_embeddings ? "shared_embedding" : "target_embedding";
  return a.share_decoder_embeddings ? store.weight(name, words, a.target_vector_size())
                                    : store.table(name, words, a.target_vector_size());
}

template <class T>
std::optional<T> value_if(bool condition, T value) {
  return condition ? std::optional(value) : std::nullopt;
}

void select_rows(Backend& backend, const Parameter& table, std::vector<TokenId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  table.select_rows(backend, ids);
}

}  // namespace

TranslationModel::TranslationModel(Backend& backend, const Architecture& a, Codec source,
                                   Codec target, const Regularization& r)
    : architecture_(checked(a, source, target)),
      source_codec_(std::move(source)),
      target_codec_(std::move(target)),
      label_smoothing_(float(r.label_smoothing)),
      store_(backend),
      target_embedding_(declare_target_embedding(store_, a, target_codec_.vocabulary().size())),
      source_embedding_(a.share_embeddings
                            ? target_embedding_
                            : store_.table("source_embedding", source_codec_.vocabulary().size(),
                                           a.source_vector_size())),
      source_dropout_("source_embedding", r.dropout_input ? r.dropout : 0),
      target_dropout_("target_embedding", r.dropout_input ? r.dropout : 0),
      encoder_(store_,
               {a.encoder_layers(), a.source_vector_size(), a.rnn_size, r.dropout, a.residual},
               value_if(a.encoder_type == Architecture::EncoderType::brnn, a.brnn_merge)),
      bridge_(store_, a.bridge, a.encoder_layers(), a.decoder_layers(), a.rnn_size),
      decoder_(store_,
               {a.decoder_layers(), a.target_vector_size(), a.rnn_size, r.dropout, a.residual},
               a.input_feed, value_if(a.has_attention(), a.global_attention)),
      output_weight_(a.share_decoder_embeddings
                         ? target_embedding_
                         : store_.weight("generator.weight", target_embedding_.rows(), a.rnn_size)),
      output_bias_(store_.bias("generator.bias", target_embedding_.rows())) {}

void TranslationModel::expect(std::span<const TokenPair> pairs) const {
  std::vector<TokenId> target_ids = {kBegin};
  std::vector<TokenId> own_source_ids;
  std::vector<TokenId>& source_ids = architecture_.share_embeddings ? target_ids : own_source_ids;
  for (const TokenPair& pair : pairs) {
    source_ids.insert(source_ids.end(), pair.source.begin(), pair.source.end());
    target_ids.insert(target_ids.end(), pair.target.begin(), pair.target.end());
  }
  select_rows(backend(), target_embedding_, std::move(target_ids));
  if (!architecture_.share_embeddings)
    select_rows(backend(), source_embedding_, std::move(own_source_ids));
}

PairBatch TranslationModel::prepare(Context& ctx, std::span<const TokenPair> pairs) const {
  std::vector<Index> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return pairs[i].target.size(); });

  std::vector<Sentence> sources;
  std::vector<Sentence> targets;
  for (const Index i : order) {
    sources.push_back({pairs[i].source, pairs[i].noise_seed});
    targets.push_back({pairs[i].target, pairs[i].noise_seed});
  }
  return {prepare_source(ctx, sources),
          prepare_target(ctx, target_embedding_, targets, kBegin, kEnd), std::move(order)};
}

SourceInput TranslationModel::prepare_source(Context& ctx,
                                             std::span<const Sentence> sentences) const {
  return onmt::prepare_source(ctx, source_embedding_, sentences);
}

TargetInput TranslationModel::prepare_step(Context& ctx, std::span<const TokenId> words,
                                           std::span<const std::int32_t> sentences) const {
  return onmt::prepare_step(ctx, target_embedding_, words, sentences);
}

Tensor TranslationModel::loss(Context& ctx, const PairBatch& batch, Tensor loss_scale) const {
  DecoderState state = encode(ctx, batch.source);
  const Var decoded = decode(ctx, batch.target, state);
  ctx.mark_first_use(*marks()[0]);
  return softmax_loss(ctx, decoded, output_weight_, output_bias_, batch.target.expected,
                      {.label_smoothing = label_smoothing_, .loss_scale = loss_scale});
}

// A tied output weight is an embedding too, and so is not final until the end.
std::array<const Parameter*, 2> TranslationModel::marks() const {
  return {architecture_.share_decoder_embeddings ? &output_bias_ : &output_weight_,
          &decoder_.first_parameter()};
}

DecoderState TranslationModel::encode(Context& ctx, const SourceInput& source) const {
  const Var embedded = source_dropout_(ctx, embed(ctx, source.words), source.noise_keys);
  const Encoded encoded = encoder_(ctx, embedded, source);
  ctx.mark_first_use(*marks()[1]);
  return decoder_.start(ctx, encoded.outputs, source, bridge_(ctx, encoded.final_states));
}

Var TranslationModel::decode(Context& ctx, const TargetInput& target, DecoderState& state) const {
  const Var embedded = target_dropout_(ctx, embed(ctx, target.words), target.noise_keys);
  return decoder_(ctx, embedded, target, state);
}

Tensor TranslationModel::logits(Context& ctx, Var decoded) const {
  const Var logits = ctx.make(decoded.rows(), output_weight_.rows());
  linear_into(ctx, logits, decoded, output_weight_, &output_bias_);
  return logits.value;
}

}  // namespace onmt
