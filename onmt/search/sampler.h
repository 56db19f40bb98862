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

  // The words after each prefix, without </s>. They follow from the seed and the prefix's number,
  // which counts on from call to call, and not from its batch.
  std::vector<std::vector<TokenId>> operator()(std::span<const EncodedText> prefixes);

 private:
  TokenId draw(std::span<float> logits, Random& random) const;

  const LanguageModel& model_;
  SamplingOptions options_;
  Index prefixes_done_ = 0;
  std::array<Context, 2> steps_;  // In turn: a step reads the state that the last one made.
};

}  // namespace onmt
