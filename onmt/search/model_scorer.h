#pragma once

#include <array>
#include <span>
#include <vector>

#include "onmt/layers/word_subset.h"
#include "onmt/models/language_model.h"
#include "onmt/models/shortlist.h"
#include "onmt/models/translation_model.h"

namespace onmt {

// The hypotheses of one step, a row each. Their sentences ascend.
struct SearchRows {
  std::vector<TokenId> words;
  std::vector<std::int32_t> sentences;
  std::vector<std::int32_t> parents;  // Rows of the last step, or kNoRow for a sentence's first.
  std::vector<TokenId> features;      // [rows, features]

  Index size() const { return std::ssize(words); }
};

// Runs one model for search, and keeps its decoder state on the device while sentences enter and
// leave the batch.
class ModelScorer {
 public:
  // `encoder` is null for a language model. `weight` multiplies the model's log-probabilities.
  ModelScorer(Backend& backend, const TargetNetwork& network, const TranslationModel* encoder,
              const Shortlist* shortlist, float weight, Index beam_size);

  float weight() const { return weight_; }
  const TargetNetwork& network() const { return network_; }

  // Keeps the sentences `kept`, and appends the sentences `added`. With a shortlist,
  // `sentence_words` has the words that each added sentence may use besides the frequent ones.
  void admit(std::span<const std::int32_t> kept, std::span<const TokenPair> added,
             std::span<const std::vector<TokenId>> sentence_words);

  // Returns the context that holds this step's results, which stay valid through the next step.
  Context& step(const SearchRows& rows, StepOptions options = {});
  const Decoded& decoded() const { return decoded_; }
  // Over the vocabulary, or with a shortlist: frequent words, the sentence's words, padding.
  Floats logits(Context& ctx, const SearchRows& rows) const;

 private:
  void select_words(Context& ctx, std::span<const std::int32_t> kept,
                    std::span<const std::vector<TokenId>> sentence_words);

  const TargetNetwork& network_;
  const TranslationModel* encoder_;
  const Shortlist* shortlist_;
  float weight_;
  bool finds_unique_rows_;

  DecoderState state_;
  Decoded decoded_;
  // Each pair is a double buffer, since the new state is computed from the old state.
  std::array<Context, 2> sentence_storage_;
  std::array<Context, 2> steps_;
  Index admissions_ = 0;
  Index steps_taken_ = 0;

  WordSubset frequent_words_;
  std::vector<WordSubset> sentence_words_;  // One per sentence, and then spare ones.
};

}  // namespace onmt
