#pragma once

#include <string>
#include <vector>

#include "onmt/models/translation_model.h"

namespace onmt::checks {

// A vocabulary of that many tokens: the special ones, then w4, w5...
Codec numbered_words(Index size);

// A model of a few hundred random weights, and a batch of uneven sentences for it.
class TinyModel : public TranslationModel {
 public:
  // `options` is YAML, over small default sizes.
  TinyModel(Backend& backend, const std::string& options, Index vocabulary = 11);

  const std::vector<TokenPair>& pairs() const { return pairs_; }
  Tensor batch_loss(Context& ctx) const { return loss(ctx, prepare(ctx, pairs_)); }

 private:
  std::vector<std::vector<TokenId>> sentences_;
  std::vector<TokenPair> pairs_;
};

}  // namespace onmt::checks
