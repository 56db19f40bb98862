#pragma once

#include <array>
#include <span>
#include <vector>

#include "onmt/layers/word_subset.h"
#include "onmt/search/ensemble.h"

namespace onmt {

// The hypotheses of one step, a row each. Their sentences ascend.
struct SearchRows {
  std::vector<TokenId> words;
  std::vector<std::int32_t> sentences;
  std::vector<std::int32_t> parents;  // Rows of the last step, or kNoRow for a sentence's first.
  std::vector<TokenId> features;      // [rows, features]

  Index size() const { return std::ssize(words); }
};

// One model's part in search: its state on the device, while sentences come and go.
class ModelScorer {
 public:
  // Without `encoder`, it is a language model's.
  ModelScorer(Backend& backend, const TargetNetwork& network, const TranslationModel* encoder,
              const Shortlist* shortlist, float weight, Index beam_size);

  float weight() const { return weight_; }
  const TargetNetwork& network() const { return network_; }

  // The sentences are now those `kept`, and then those `added`, each with its shortlist's own
  // words.
  void admit(std::span<const std::int32_t> kept, std::span<const TokenPair> added,
             std::span<const std::vector<TokenId>> own_words);

  // Returns the context that this step's results are in, until the step after the next.
  Context& step(const SearchRows& rows, StepOptions options = {});
  const Decoded& decoded() const { return decoded_; }
  // Over the vocabulary; or the shortlist's frequent words, the sentence's own, and padding.
  Floats logits(Context& ctx, const SearchRows& rows) const;

 private:
  void select_words(Context& ctx, std::span<const std::int32_t> kept,
                    std::span<const std::vector<TokenId>> own_words);

  const TargetNetwork& network_;
  const TranslationModel* encoder_;
  const Shortlist* shortlist_;
  float weight_;
  bool finds_unique_rows_;

  DecoderState state_;
  Decoded decoded_;
  // Each pair takes turns, since the new state is made from the old.
  std::array<Context, 2> homes_;
  std::array<Context, 2> steps_;
  Index admissions_ = 0;
  Index steps_taken_ = 0;

  WordSubset frequent_words_;
  std::vector<WordSubset> own_words_;  // By sentence, and then spare ones.
};

}  // namespace onmt
