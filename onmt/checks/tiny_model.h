#pragma once

#include <string>
#include <vector>

#include "onmt/models/language_model.h"
#include "onmt/models/tagger.h"
#include "onmt/models/translation_model.h"

namespace onmt::checks {

// A vocabulary of that many tokens: the special ones, then w4, w5...
Codec numbered_words(Index size);

// `options` is YAML, over small default sizes.
Architecture tiny_architecture(const std::string& options, ModelType type);
TrainingTraits tiny_traits(const std::string& options);

// A batch of uneven sentences. Constructing it gives the model random weights, and readies it.
class TinyBatch {
 public:
  explicit TinyBatch(Model& model);

  const std::vector<TokenPair>& pairs() const { return pairs_; }

 private:
  std::vector<std::vector<TokenId>> sentences_;
  std::vector<std::string> surface_forms_;
  std::vector<TokenPair> pairs_;
};

// A model of a few hundred random weights, with a batch for it.
template <class Kind>
class Tiny : public Kind {
 public:
  Tiny(Backend& backend, const std::string& options, Index vocabulary = 11)
      : Kind(backend, tiny_architecture(options, Kind::kType), numbered_words(vocabulary),
             numbered_words(vocabulary), tiny_traits(options)),
        batch_(*this) {}

  const std::vector<TokenPair>& pairs() const { return batch_.pairs(); }
  Floats batch_loss(Context& ctx) const { return this->loss(ctx, this->prepare(ctx, pairs())); }

 private:
  TinyBatch batch_;
};

using TinyModel = Tiny<TranslationModel>;

}  // namespace onmt::checks
