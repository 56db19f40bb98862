#pragma once

#include "onmt/models/model.h"

namespace onmt {

// A sequence tagger: an encoder that scores every tag for each token, under a softmax or a CRF. The
// target of a pair is its tags.
class Tagger : public Model {
 public:
  static constexpr ModelType kType = ModelType::seqtagger;

  Tagger(Backend& backend, const Architecture& a, const Codec& source, const Codec& target,
         const TrainingTraits& traits = {});

  const SourceNetwork& source() const { return source_; }
  // The transition scores, in CrfLoss's layout; null without a CRF.
  const Parameter* transitions() const { return transitions_; }

  const Parameter* source_embedding() const override { return source_.words(); }
  const Generator& generator() const override { return generator_; }

  void select_embedding_rows(std::span<const TokenPair> pairs) const override {
    source_.select_embedding_rows(backend(), pairs);
  }
  std::vector<std::string> loss_names() const override { return {"tags"}; }
  Losses losses(Context& ctx, const PairBatch& batch) const override;

  // [tokens, tags]
  Var scores(Context& ctx, const SourceInput& source) const {
    return generator_.logits(ctx, read(ctx, source));
  }

 private:
  void prepare_sorted(Context& ctx, std::span<const TokenPair> pairs,
                      PairBatch& batch) const override;
  Var read(Context& ctx, const SourceInput& source) const;

  Index truncation_;
  SourceNetwork source_;
  DropoutSite dropout_;
  Generator generator_;
  const Parameter* transitions_ = nullptr;
};

}  // namespace onmt
