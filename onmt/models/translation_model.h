#pragma once

#include "onmt/models/target_network.h"

namespace onmt {

// An encoder and a decoder, each recurrent or a Transformer.
class TranslationModel : public Model {
 public:
  static constexpr ModelType kType = ModelType::seq2seq;

  TranslationModel(Backend& backend, const Architecture& a, const Codec& source,
                   const Codec& target, const TrainingTraits& traits = {});

  const SourceNetwork& source() const { return source_; }
  const TargetNetwork& target() const { return target_; }

  const Parameter* source_embedding() const override { return source_.words(); }
  const Parameter* target_embedding() const override { return &target_words_; }
  const Generator& generator() const override { return target_.generators()[0]; }

  void select_embedding_rows(std::span<const TokenPair> pairs) const override;
  std::vector<std::string> loss_names() const override { return target_.loss_names(); }
  Losses losses(Context& ctx, const PairBatch& batch) const override;
  std::vector<const Parameter*> gradient_bucket_starts() const override;

  DecoderState encode(Context& ctx, const SourceInput& source) const;

 private:
  void prepare_sorted(Context& ctx, std::span<const TokenPair> pairs,
                      PairBatch& batch) const override;

  const Parameter& target_words_;
  SourceNetwork source_;
  TargetNetwork target_;
};

}  // namespace onmt
