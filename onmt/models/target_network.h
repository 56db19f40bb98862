#pragma once

#include "onmt/models/model.h"

namespace onmt {

// The target side of a translation or language model: embeddings, a decoder and the output layers.
// It reads the start token and the target, and predicts the target and </s>.
class TargetNetwork {
 public:
  // Declares the word embeddings before the rest, since the source side may share the table.
  static const Parameter& declare_words(ParameterStore& store, const Architecture& a,
                                        const TrainingTraits& traits, const Codec& codec);

  TargetNetwork(ParameterStore& store, const Architecture& a, const TrainingTraits& traits,
                const Codec& codec, const Parameter& words);

  const Parameter& words() const { return embedding_.words(); }
  const Decoder& decoder() const { return *decoder_; }
  // The output layer for the words, and then one for each feature.
  const std::vector<Generator>& generators() const { return generators_; }
  // The first parameter whose all-reduce can start once backward has passed the output layers.
  const Parameter& first_output_parameter() const;

  // Selects the embedding rows that get gradients: those of the pairs' targets, and `ids`.
  void select_embedding_rows(Backend& backend, std::span<const TokenPair> pairs,
                             std::vector<TokenId> ids) const;
  // The longest target comes first.
  void prepare(Context& ctx, std::span<const TokenPair> pairs, PairBatch& batch) const;

  Var embed(Context& ctx, const TargetInput& target) const;
  Decoded operator()(Context& ctx, const TargetInput& target, DecoderState& state) const {
    return decoder()(ctx, embed(ctx, target), target, state);
  }
  // The loss of the words, that of each feature, and then any consistency. See Model::losses.
  std::vector<std::string> loss_names() const;
  Losses losses(Context& ctx, Var decoded, std::span<const Generator::Targets> expected,
                Ids noise_keys) const;

  // One step of search: row r reads words[r] and translates sentences[r], which ascend.
  Decoded step(Context& ctx, std::span<const TokenId> words,
               std::span<const std::int32_t> sentences, std::span<const TokenId> features,
               DecoderState& state, const StepOptions& options = {}) const;
  Floats logits(Context& ctx, Var decoded) const {
    return generators_[0].logits(ctx, decoded).value;
  }

 private:
  TokenId start_token_;
  bool features_lag_;
  float cutoff_;
  bool has_consistency_;
  Embedding embedding_;
  DropoutSite dropout_;
  std::unique_ptr<Decoder> decoder_;
  std::vector<Generator> generators_;
};

}  // namespace onmt
