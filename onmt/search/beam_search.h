#pragma once

#include <array>
#include <span>
#include <vector>

#include "onmt/models/language_model.h"
#include "onmt/models/translation_model.h"
#include "onmt/search/beam.h"

namespace onmt {

// Steps the beams of a batch of sentences through the model together. Only live hypotheses have
// rows. The decoder's state stays on the device; each row's best few words come back.
class BeamSearch {
 public:
  // A word's log-probability under `fused`, if given, is added with the options' weight.
  BeamSearch(const TranslationModel& model, const DecodingOptions& options,
             const LanguageModel* fused = nullptr);

  // Each source's n-best list. None may be empty.
  std::vector<std::vector<Hypothesis>> operator()(std::span<const TokenPair> sentences);

 private:
  struct Rows {
    std::vector<TokenId> words;
    std::vector<std::int32_t> sentences;
    std::vector<std::int32_t> parents;
    std::vector<TokenId> features;  // [rows, features]
  };

  // The likeliest value of each feature: [rows, features].
  std::vector<TokenId> predict_features(Context& ctx, Var decoded) const;
  std::vector<float> fuse(Context& ctx, const Rows& rows, Tensor logits);
  std::vector<float> attention_by_token(Index rows) const;
  Rows step(Context& ctx, const Rows& rows, Index t, std::vector<Beam>& beams);

  const TranslationModel& model_;
  const LanguageModel* fused_;
  DecodingOptions options_;
  Context encoding_;
  DecoderState state_;
  DecoderState fused_state_;
  Index longest_source_ = 0;
  Ids banned_;                    // </s> is the last.
  std::array<Context, 2> steps_;  // In turn: a step reads the state that the last one made.
};

}  // namespace onmt
