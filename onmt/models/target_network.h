#pragma once

#include "onmt/models/model.h"

namespace onmt {

// The side of a translation or language model that writes: embeddings, a decoder and the output
// layers. It reads <s> and the target, and predicts the target and </s>.
class TargetNetwork {
 public:
  // Apart from the rest, since the source may share it.
  static const Parameter& declare_words(ParameterStore& store, const Architecture& a,
                                        const TrainingTraits& traits, const Codec& codec);

  TargetNetwork(ParameterStore& store, const Architecture& a, const TrainingTraits& traits,
                const Codec& codec, const Parameter& words);

  const Parameter& words() const { return embedding_.words(); }
  const Decoder& decoder() const { return *decoder_; }
  // That of the words, then those of the features.
  const std::vector<Generator>& generators() const { return generators_; }
  // From this one on, only the output layers use the dense parameters.
  const Parameter& first_output_parameter() const;

  // Selects the rows that training on these will use, and those of `ids`.
  void expect(Backend& backend, std::span<const TokenPair> pairs, std::vector<TokenId> ids) const;
  // The longest target comes first.
  void prepare(Context& ctx, std::span<const TokenPair> pairs, PairBatch& batch) const;

  Var embed(Context& ctx, const TargetInput& target) const;
  Decoded operator()(Context& ctx, const TargetInput& target, DecoderState& state) const {
    return decoder()(ctx, embed(ctx, target), target, state);
  }
  // The loss of the words, and then that of each feature. See Model::losses.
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
  bool features_lag_;
  Embedding embedding_;
  DropoutSite dropout_;
  std::unique_ptr<Decoder> decoder_;
  std::vector<Generator> generators_;
};

}  // namespace onmt
