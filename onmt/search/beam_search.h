#pragma once

#include <array>
#include <span>
#include <vector>

#include "onmt/models/translation_model.h"
#include "onmt/search/beam.h"

namespace onmt {

// Steps the beams of a batch of sentences through the model together. Only live hypotheses have
// rows. The decoder's state stays on the device; each row's best few words come back.
class BeamSearch {
 public:
  BeamSearch(const TranslationModel& model, const DecodingOptions& options);

  // Each sentence's n-best list. No sentence may be empty.
  std::vector<std::vector<Hypothesis>> operator()(std::span<const Sentence> sentences);

 private:
  struct Rows {
    std::vector<TokenId> words;
    std::vector<std::int32_t> sentences;
    std::vector<std::int32_t> parents;
    std::vector<TokenId> features;  // [rows, features]
  };

  // The likeliest value of each feature: [rows, features].
  std::vector<TokenId> predict_features(Context& ctx, Var decoded) const;
  Rows step(Context& ctx, const Rows& rows, Index t, DecoderState& state,
            std::vector<Beam>& beams) const;

  const TranslationModel& model_;
  DecodingOptions options_;
  Context encoding_;
  Ids banned_;                    // </s> is the last.
  std::array<Context, 2> steps_;  // In turn: a step reads the state that the last one made.
};

}  // namespace onmt
