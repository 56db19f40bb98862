#include "onmt/models/source_network.h"

#include <algorithm>
#include <array>

#include "onmt/base/random.h"
#include "onmt/layers/transformer.h"
#include "onmt/models/shapes.h"
#include "onmt/ops/rows.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

std::unique_ptr<Encoder> declare_encoder(ParameterStore& store, const Architecture& a,
                                         const TrainingTraits& traits, Index input_size) {
  if (!a.has_rnn_encoder())
    return std::make_unique<TransformerEncoder>(
        store, transformer_shape(a, traits, a.encoder_layers(), input_size));
  return std::make_unique<RnnEncoder>(
      store, "encoder", rnn_shape(a, traits, a.encoder_layers(), input_size),
      RnnEncoder::Options{RnnEncoder::Kind(a.encoder_type), a.brnn_merge, a.pdbrnn_reduction,
                          a.pdbrnn_merge, /*is_per_token=*/!a.has_decoder()});
}

std::vector<std::string_view> surface_forms_by_row(std::span<const TokenPair> pairs,
                                                   const Sequences& sequences) {
  std::vector<std::string_view> rows(sequences.layout.rows());
  for (Index s = 0; s < std::ssize(pairs); ++s) {
    const std::vector<std::string_view> words = split_at(pairs[s].surface_form, ' ');
    require(words.size() == pairs[s].source.size(), "the words lack their surface forms");
    for (Index t = 0; t < std::ssize(words); ++t) rows[sequences.row(s, t)] = words[t];
  }
  return rows;
}

}  // namespace

SourceNetwork::SourceNetwork(ParameterStore& store, const Architecture& a,
                             const TrainingTraits& traits, const Codec& codec,
                             const Parameter* shared_words)
    : frame_size_(codec.input_form().frame_size),
      shares_words_(shared_words != nullptr),
      appends_end_(a.src_eos),
      word_dropout_(float(traits.dropout_words)),
      cutoff_(float(traits.token_cutoff)),
      dropout_("source_embedding", traits.dropout_input ? traits.dropout : 0) {
  if (frame_size_ > 0 &&
      (shares_words_ || appends_end_ || a.char_size > 0 || word_dropout_ + cutoff_ > 0 ||
       traits.fix_word_vecs_enc != TrainingTraits::Fix::none))
    throw InputError(
        "The source is vectors, not words. Leave out -share_embeddings, -src_eos, -char_size, "
        "-dropout_words, -token_cutoff and -fix_word_vecs_enc.");
  if (frame_size_ == 0) {
    const Parameter& words =
        shares_words_ ? *shared_words
                      : store.table("source_embedding", codec.vocabulary().size(),
                                    a.source_vector_size(), traits.frozen_source_columns);
    embedding_.emplace(store, "source", words, feature_shapes(codec, a, a.src_feat_vec_sizes),
                       a.feat_merge);
  }
  if (a.char_size > 0) char_encoder_.emplace(store, a.char_size);
  encoder_ = declare_encoder(store, a, traits,
                             embedding_ ? embedding_->size() + a.char_size : frame_size_);
  if (embedding_) encoder_->suggest_range(embedding_->words());
}

std::vector<TokenId> SourceNetwork::select_embedding_rows(Backend& backend,
                                                          std::span<const TokenPair> pairs) const {
  if (!embedding_) return {};
  embedding_->select_features(backend);
  std::vector<TokenId> ids(word_dropout_ > 0 ? 1 : 0, kUnknown);
  for (const TokenPair& pair : pairs) ids.insert(ids.end(), pair.source.begin(), pair.source.end());
  if (appends_end_) ids.push_back(kEnd);
  if (shares_words_) return ids;
  embedding_->words().select_rows(backend, distinct(std::move(ids)));
  return {};
}

SourceInput SourceNetwork::prepare(Context& ctx, std::span<const TokenPair> pairs) const {
  std::vector<SentenceInfo> infos;
  for (const TokenPair& pair : pairs)
    infos.push_back({std::ssize(pair.source) + (appends_end_ ? 1 : 0), pair.noise_seed});
  SourceInput source{encoder_->prepare(ctx, infos)};
  const Sequences& sequences = source.sequences();
  if (embedding_)
    source.words = prepare_words(ctx, pairs, sequences);
  else
    source.frames = prepare_frames(ctx, pairs, sequences);
  if (char_encoder_)
    source.characters = char_encoder_->prepare(ctx, surface_forms_by_row(pairs, sequences));
  return source;
}

std::vector<Lookup> SourceNetwork::prepare_words(Context& ctx, std::span<const TokenPair> pairs,
                                                 const Sequences& sequences) const {
  const Index count = embedding_->features();
  std::vector<TokenId> words(sequences.layout.rows(), kNoRow);
  std::vector<TokenId> features(sequences.layout.rows() * count, kNoRow);
  for (Index s = 0; s < std::ssize(pairs); ++s) {
    Random noise = noise_of(pairs[s], Noise::word_dropout);
    Random cutoff = noise_of(pairs[s], Noise::source_cutoff);
    for (Index t = 0; t < std::ssize(pairs[s].source); ++t) {
      const Index row = sequences.row(s, t);
      const bool is_dropped = ctx.is_training() && noise.uniform(0, 1) < word_dropout_;
      words[row] = is_dropped ? kUnknown : pairs[s].source[t];
      if (ctx.is_training() && cutoff.uniform(0, 1) < cutoff_) words[row] = kNoRow;
      std::copy_n(pairs[s].source_features.begin() + t * count, count,
                  features.begin() + row * count);
    }
    if (!appends_end_) continue;
    const Index row = sequences.row(s, std::ssize(pairs[s].source));
    words[row] = kEnd;
    std::fill_n(features.begin() + row * count, count, kEnd);
  }
  return embedding_->prepare(ctx, words, features);
}

Floats SourceNetwork::prepare_frames(Context& ctx, std::span<const TokenPair> pairs,
                                     const Sequences& sequences) const {
  std::vector<float> frames(sequences.layout.rows() * frame_size_);
  for (Index s = 0; s < std::ssize(pairs); ++s) {
    const TokenPair& pair = pairs[s];
    require(pair.frames.size() == pair.source.size() * frame_size_, "a source lacks its frames");
    for (Index t = 0; t < std::ssize(pair.source); ++t)
      std::copy_n(pair.frames.begin() + t * frame_size_, frame_size_,
                  frames.begin() + sequences.row(s, t) * frame_size_);
  }
  return {ctx.upload_row(frames).data, sequences.layout.rows(), frame_size_};
}

Var SourceNetwork::embed(Context& ctx, const SourceInput& source) const {
  Var x = embedding_ ? (*embedding_)(ctx, source.words) : Var{source.frames};
  if (char_encoder_) x = concatenate(ctx, std::array{x, (*char_encoder_)(ctx, source.characters)});
  return dropout_.in_place(ctx, x, source.sequences().noise_keys);
}

std::vector<TokenId> distinct(std::vector<TokenId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace onmt
