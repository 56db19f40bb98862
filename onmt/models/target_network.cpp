#include "onmt/models/target_network.h"

#include <algorithm>
#include <numeric>

#include "onmt/base/random.h"
#include "onmt/layers/rnn_decoder.h"
#include "onmt/layers/transformer.h"
#include "onmt/models/shapes.h"

namespace onmt {
namespace {

// A full softmax gives every row a gradient, so only a sampled softmax has a table as its weight.
const Parameter& declare_output_weight(ParameterStore& store, const char* name, Index words,
                                       Index size, const TrainingTraits& traits) {
  return traits.sample_vocab > 0 ? store.table(name, words, size) : store.weight(name, words, size);
}

std::unique_ptr<Decoder> declare_decoder(ParameterStore& store, const Architecture& a,
                                         const TrainingTraits& traits, Index input_size) {
  if (!a.has_rnn_decoder()) {
    TransformerShape shape = transformer_shape(a, traits, a.decoder_layers(), input_size);
    shape.keeps_fp32 = shape.has_ssru = a.decoder_type == Architecture::DecoderType::ssru;
    return std::make_unique<TransformerDecoder>(store, shape, a.has_encoder());
  }
  RnnShape shape = rnn_shape(a, traits, a.decoder_layers(), input_size);
  if (!a.has_encoder()) return std::make_unique<SourcelessRnnDecoder>(store, shape);
  shape.has_side_input = a.input_feed;
  const AttentionVariant* attention =
      a.has_attention() ? &kAttentionVariants[int(a.attention)].get() : nullptr;
  return std::make_unique<RnnDecoder>(
      store, shape,
      RnnDecoder::Options{a.bridge_in_use(), a.encoder_layers(), attention, a.global_attention});
}

Ids upload_rows_by_source(Context& ctx, std::span<const std::int32_t> sentences) {
  std::vector<Index> counts(sentences.back() + 1);
  for (const Index sentence : sentences) ++counts[sentence];
  const Index max_rows = std::ranges::max(counts);
  std::vector<std::int32_t> table(counts.size() * max_rows, kNoRow);
  std::vector<Index> filled(counts.size());
  for (std::int32_t row = 0; row < std::ssize(sentences); ++row) {
    const Index sentence = sentences[row];
    table[sentence * max_rows + filled[sentence]] = row;
    ++filled[sentence];
  }
  return ctx.upload(table, max_rows);
}

}  // namespace

const Parameter& TargetNetwork::declare_words(ParameterStore& store, const Architecture& a,
                                              const TrainingTraits& traits, const Codec& codec) {
  const char* name = a.share_embeddings ? "shared_embedding" : "target_embedding";
  const Index count = codec.vocabulary().size();
  return a.share_decoder_embeddings
             ? declare_output_weight(store, name, count, a.target_vector_size(), traits)
             : store.table(name, count, a.target_vector_size(), traits.frozen_target_columns);
}

TargetNetwork::TargetNetwork(ParameterStore& store, const Architecture& a,
                             const TrainingTraits& traits, const Codec& codec,
                             const Parameter& words)
    : start_token_(TokenId(a.start_token)),
      features_lag_(codec.features_lag()),
      cutoff_(float(traits.token_cutoff)),
      has_consistency_(traits.consistency > 0),
      embedding_(store, "target", words, feature_shapes(codec, a, a.tgt_feat_vec_sizes),
                 a.feat_merge),
      dropout_("target_embedding", traits.dropout_input ? traits.dropout : 0),
      decoder_(declare_decoder(store, a, traits, embedding_.size())) {
  decoder_->suggest_range(words);
  generators_.emplace_back(
      store, "generator",
      a.share_decoder_embeddings
          ? words
          : declare_output_weight(store, "generator.weight", words.rows(), a.rnn_size, traits),
      Generator::Training{.label_smoothing = float(traits.label_smoothing),
                          .gradient_threshold = float(traits.sampled_gradient),
                          .candidates = traits.sample_vocab,
                          .consistency = float(traits.consistency)});
  for (const Vocabulary& values : codec.features()) {
    const std::string name = fmt::format("generator.feature{}", generators_.size());
    generators_.emplace_back(store, name, store.weight(name + ".weight", values.size(), a.rnn_size),
                             Generator::Training{.loss_weight = has_consistency_ ? 0.5F : 1});
  }
}

// A tied weight still gets the embedding's gradient, and a sampled one is exchanged after backward,
// so in those cases the result is the bias.
const Parameter& TargetNetwork::first_output_parameter() const {
  const Generator& generator = generators_[0];
  const bool weight_waits = &generator.weight() == &words() || generator.has_candidates();
  return weight_waits ? generator.bias() : generator.weight();
}

void TargetNetwork::select_embedding_rows(Backend& backend, std::span<const TokenPair> pairs,
                                          std::vector<TokenId> ids) const {
  const Generator& generator = generators_[0];
  ids.push_back(start_token_);
  if (generator.has_candidates()) ids.push_back(kEnd);
  std::uint64_t seed = 0;
  for (const TokenPair& pair : pairs) {
    ids.insert(ids.end(), pair.target.begin(), pair.target.end());
    seed += Random(pair.noise_seed).next();
  }
  ids = distinct(std::move(ids));
  words().select_rows(backend, ids);
  embedding_.select_features(backend);
  // This comes last, since the candidates widen the selection of a tied table.
  if (generator.has_candidates()) generator.draw_candidates(backend, ids, seed);
}

// If features lag, a word's features are predicted one step after the word. Each step reads the
// features that the previous step predicted, or <s>.
void TargetNetwork::prepare(Context& ctx, std::span<const TokenPair> pairs,
                            PairBatch& batch) const {
  std::vector<SentenceInfo> infos;
  for (const TokenPair& pair : pairs)
    infos.push_back({std::ssize(pair.target) + 1, pair.noise_seed});
  Sequences sequences = arrange(ctx, infos, decoder_->has_variational_dropout());
  decoder_->prepare(ctx, sequences, {});

  const Index count = embedding_.features();
  std::vector<TokenId> read(sequences.layout.rows(), kNoRow);
  std::vector<TokenId> read_features(sequences.layout.rows() * count, kNoRow);
  std::vector<TokenId> expected = read;
  std::vector<TokenId> expected_features = read_features;
  for (Index s = 0; s < std::ssize(pairs); ++s) {
    const std::span<const TokenId> ids = pairs[s].target;
    Random cutoff = noise_of(pairs[s], Noise::target_cutoff);
    for (Index t = 0; t <= std::ssize(ids); ++t) {
      const Index row = sequences.row(s, t);
      read[row] = t == 0 ? start_token_ : ids[t - 1];
      if (t > 0 && ctx.is_training() && cutoff.uniform(0, 1) < cutoff_) read[row] = kNoRow;
      expected[row] = t < std::ssize(ids) ? ids[t] : kEnd;
      const Index word = features_lag_ ? t - 1 : t;
      for (Index f = 0; f < count; ++f) {
        const auto of = [&](Index w) { return pairs[s].target_features[w * count + f]; };
        read_features[row * count + f] = word > 0 ? of(word - 1) : kBegin;
        if (word >= 0 && word < std::ssize(ids)) expected_features[row * count + f] = of(word);
      }
    }
  }

  std::vector<std::int32_t> sentences(sequences.layout.slots());
  std::iota(sentences.begin(), sentences.end(), 0);
  batch.target = {sequences, embedding_.prepare(ctx, read, read_features), ctx.upload(sentences),
                  sequences.table};
  batch.expected = {generators_[0].prepare(ctx, std::move(expected))};
  for (Index f = 0; f < count; ++f)
    batch.expected.push_back(
        generators_[f + 1].prepare(ctx, column_of(expected_features, f, count)));
}

Var TargetNetwork::embed(Context& ctx, const TargetInput& target) const {
  return dropout_.in_place(ctx, embedding_(ctx, target.words), target.sequences.noise_keys);
}

std::vector<std::string> TargetNetwork::loss_names() const {
  std::vector<std::string> names = {"words"};
  while (names.size() < generators_.size()) names.push_back(fmt::format("feature{}", names.size()));
  if (has_consistency_) names.emplace_back("consistency");
  return names;
}

Losses TargetNetwork::losses(Context& ctx, Var decoded,
                             std::span<const Generator::Targets> expected, Ids noise_keys) const {
  Losses losses(ctx.is_training() ? generators_.size() : 1);
  const Floats divergences = has_consistency_ && ctx.is_training()
                                 ? ctx.scratch(decoded.rows(), SoftmaxLoss::kColumns)
                                 : Floats{};
  for (std::size_t i = 0; i < losses.size(); ++i)
    losses[i] =
        generators_[i].loss(ctx, decoded, expected[i], noise_keys, i == 0 ? divergences : Floats{});
  if (has_consistency_ && ctx.is_training()) losses.push_back(divergences);
  return losses;
}

Decoded TargetNetwork::step(Context& ctx, std::span<const TokenId> words,
                            std::span<const std::int32_t> sentences,
                            std::span<const TokenId> features, DecoderState& state,
                            const StepOptions& options) const {
  state.positions.resize(words.size());
  std::vector<TokenId> read(words.begin(), words.end());
  for (std::size_t row = 0; row < read.size(); ++row)
    if (state.positions[row] == 0 && read[row] == kBegin) read[row] = start_token_;
  TargetInput target{.sequences = {Layout::rectangular(std::ssize(words), 1)},
                     .words = embedding_.prepare(ctx, read, features),
                     .step = options};
  if (state.source.spans) target.sentences = ctx.upload(sentences);
  if (state.source.table) target.rows_by_source = upload_rows_by_source(ctx, sentences);
  decoder_->prepare(ctx, target.sequences, state.positions);
  decoder_->prepare_step(ctx, target, state);
  for (std::int32_t& position : state.positions) ++position;
  return (*this)(ctx, target, state);
}

}  // namespace onmt
