#pragma once

#include "onmt/models/target_network.h"

namespace onmt {

// A decoder alone. It reads only the target of a pair, and both of its codecs are the target's.
class LanguageModel : public Model {
 public:
  static constexpr ModelType kType = ModelType::lm;

  LanguageModel(Backend& backend, const Architecture& a, const Codec& source, const Codec& target,
                const TrainingTraits& traits = {});

  const TargetNetwork& target() const { return target_; }

  const Parameter* target_embedding() const override { return &target_.words(); }
  const Generator& generator() const override { return target_.generators()[0]; }

  void select_embedding_rows(std::span<const TokenPair> pairs) const override {
    target_.select_embedding_rows(backend(), pairs, {});
  }
  std::vector<std::string> loss_names() const override { return target_.loss_names(); }
  Losses losses(Context& ctx, const PairBatch& batch) const override;
  std::vector<const Parameter*> gradient_bucket_starts() const override {
    return {&target_.first_output_parameter()};
  }

 private:
  void prepare_sorted(Context& ctx, std::span<const TokenPair> pairs,
                      PairBatch& batch) const override {
    target_.prepare(ctx, pairs, batch);
  }

  Index truncation_;
  TargetNetwork target_;
};

}  // namespace onmt
