#pragma once

#include <array>
#include <span>
#include <vector>

#include "onmt/data/corpus.h"
#include "onmt/layers/generator.h"
#include "onmt/layers/rnn_decoder.h"
#include "onmt/models/model_options.h"
#include "onmt/text/codec.h"

namespace onmt {

struct PairBatch {
  SourceInput source;
  TargetInput target;
  Generator::Targets expected;
  std::vector<Generator::Targets> expected_features;
  std::vector<Index> pair_in_slot;  // Target slots go by length, not in the order given.
};

// An attentional encoder-decoder, with the codecs that turn text into its ids. Its parameters are
// declared here; initialise or load them before use.
class TranslationModel {
 public:
  TranslationModel(Backend& backend, const Architecture& a, Codec source, Codec target,
                   const TrainingTraits& traits = {});

  Backend& backend() const { return store_.backend(); }
  ParameterStore& parameters() { return store_; }
  const ParameterStore& parameters() const { return store_; }
  const Architecture& architecture() const { return architecture_; }
  const Codec& source_codec() const { return source_codec_; }
  const Codec& target_codec() const { return target_codec_; }

  const Parameter& source_embedding() const { return source_embedding_.words(); }
  const Parameter& target_embedding() const { return target_embedding_.words(); }
  const Generator& generator() const { return generator_; }
  const std::vector<Generator>& feature_generators() const { return feature_generators_; }

  // Before training on them: all pairs of the coming update, whose embeddings will get gradients.
  void expect(std::span<const TokenPair> pairs) const;

  PairBatch prepare(Context& ctx, std::span<const TokenPair> pairs) const;
  SourceInput prepare_source(Context& ctx, std::span<const Sentence> sentences) const;
  TargetInput prepare_step(Context& ctx, std::span<const TokenId> words,
                           std::span<const std::int32_t> sentences,
                           std::span<const TokenId> features = {}) const;

  // A row of SoftmaxLoss results per target token. In training, they follow Context::backward().
  Tensor loss(Context& ctx, const PairBatch& batch, Tensor loss_scale = {}) const;

  // What loss() passes to Context::mark_first_use, in the order that backward reaches them.
  std::array<const Parameter*, 2> marks() const;

  DecoderState encode(Context& ctx, const SourceInput& source) const;
  Var decode(Context& ctx, const TargetInput& target, DecoderState& state) const;
  Tensor logits(Context& ctx, Var decoded) const { return generator_.logits(ctx, decoded); }

 private:
  Architecture architecture_;
  Codec source_codec_;
  Codec target_codec_;

  ParameterStore store_;
  Embedding target_embedding_;
  Embedding source_embedding_;
  DropoutSite source_dropout_;
  DropoutSite target_dropout_;
  RnnEncoder encoder_;
  Bridge bridge_;
  RnnDecoder decoder_;
  Generator generator_;
  std::vector<Generator> feature_generators_;
};

}  // namespace onmt
