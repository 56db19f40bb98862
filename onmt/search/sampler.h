#pragma once

#include <array>
#include <span>
#include <vector>

#include "onmt/base/random.h"
#include "onmt/models/language_model.h"

namespace onmt {

struct SamplingOptions {
  Index max_length = 100;
  double temperature = 1;
  Index seed = 3435;
};

// Continues texts with words drawn from a language model.
class Sampler {
 public:
  Sampler(const LanguageModel& model, const SamplingOptions& options);

  // Returns the words after each prefix, without </s>. The words depend on the seed and on how many
  // prefixes came before in all calls, but not on the batching.
  std::vector<std::vector<TokenId>> operator()(std::span<const EncodedText> prefixes);

 private:
  TokenId draw(std::span<float> logits, Random& random) const;

  const LanguageModel& model_;
  SamplingOptions options_;
  Index prefixes_done_ = 0;
  std::array<Context, 2> steps_;  // A double buffer: a step reads the previous step's state.
};

}  // namespace onmt
