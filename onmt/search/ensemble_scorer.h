#pragma once

#include <deque>
#include <vector>

#include "onmt/search/decoding_options.h"
#include "onmt/search/model_scorer.h"
#include "onmt/search/prediction.h"

namespace onmt {

// The models that predict together. A word's log-probability is the mean over the translation
// models, plus the weighted log-probability of the language model (shallow fusion). Attention and
// word features come from the first model.
struct Ensemble {
  std::vector<const TranslationModel*> models;
  const LanguageModel* language_model = nullptr;
  const Shortlist* shortlist = nullptr;

  const TranslationModel& first() const { return *models.front(); }
};

// Runs a step of all models in an ensemble. Their states and logits stay on the device, and only
// what search needs is downloaded. A row's result depends on no other row.
class EnsembleScorer {
 public:
  struct Needs {
    Index best_words = 0;                      // The k of top-k; 0 takes all words.
    std::vector<std::vector<TokenId>> wanted;  // Words that each row must score.
    bool wants_alignment = false;
  };

  EnsembleScorer(Backend& backend, const Ensemble& ensemble, const DecodingOptions& options);

  // See ModelScorer::admit. Each added sentence's shortlist will include its `needed` words.
  void admit(std::span<const std::int32_t> kept, std::span<const TokenPair> added,
             std::vector<std::vector<TokenId>> needed);

  // The result is valid until the next call.
  const Prediction& operator()(const SearchRows& rows, const Needs& needs);

 private:
  // The weighted sum of the models' logits. With several models, `log_sum_exp` gets each row's
  // normaliser, which turns that sum into the weighted sum of log-probabilities.
  Floats joint_logits(Context& ctx, const SearchRows& rows, std::vector<float>& log_sum_exp);
  void predict_words(Context& ctx, const SearchRows& rows, const Needs& needs);
  void predict_features(Context& ctx);
  void fetch_wanted(Context& ctx, const SearchRows& rows, const Needs& needs, Floats logits);
  void fetch_all_words(Floats logits);
  Floats fetch_by_token(Floats weights, std::vector<float>& memory) const;

  std::array<TokenId, 4> banned_words(bool bans_end) const;
  TopK ranking(Context& ctx, Floats logits, Index k, bool bans_end = false) const;
  Index column_of_word(Index sentence, TokenId word) const;
  TokenId word_in_column(Index sentence, Index column) const;

  Backend& backend_;
  Ensemble ensemble_;
  const DecodingOptions& options_;
  Context constants_;
  std::array<Ids, 2> banned_;  // On the device: without </s>, and with it.
  std::deque<ModelScorer> scorers_;
  Index longest_source_ = 0;
  std::vector<std::vector<TokenId>> sentence_words_;  // Each sentence's shortlist words.

  Prediction prediction_;  // Points into the vectors below.
  std::vector<float> log_probs_, wanted_log_probs_, attention_, alignment_;
  std::vector<TokenId> words_, wanted_words_, features_;
};

}  // namespace onmt
