#pragma once

#include <deque>
#include <vector>

#include "onmt/search/decoding_options.h"
#include "onmt/search/model_scorer.h"
#include "onmt/search/prediction.h"

namespace onmt {

// Steps an ensemble's models together. Their states and logits stay on the device; what search asks
// for comes back. A row's answer depends on no other row.
class EnsembleScorer {
 public:
  struct Needs {
    Index best_words = 0;                      // 0: all of them.
    std::vector<std::vector<TokenId>> wanted;  // By row.
    bool wants_alignment = false;
  };

  EnsembleScorer(Backend& backend, const Ensemble& ensemble, const DecodingOptions& options);

  // As ModelScorer::admit. Of each added sentence, the words in `needed` may be asked about.
  void admit(std::span<const std::int32_t> kept, std::span<const TokenPair> added,
             std::vector<std::vector<TokenId>> needed);

  // The answer lasts until the next call.
  const Prediction& operator()(const SearchRows& rows, const Needs& needs);

 private:
  // The weighted sum of the models' logits. With several, `log_sum_exp` gets what makes it the sum
  // of their log-probabilities.
  Floats joint_logits(Context& ctx, const SearchRows& rows, std::vector<float>& log_sum_exp);
  void predict_words(Context& ctx, const SearchRows& rows, const Needs& needs);
  void predict_features(Context& ctx);
  void fetch_wanted(Context& ctx, const SearchRows& rows, const Needs& needs, Floats logits);
  void fetch_all_words(Floats logits);
  Floats fetch_by_token(Floats weights, std::vector<float>& memory) const;

  TopK ranking(Context& ctx, Floats logits, Index k, bool bans_end = false) const;
  Index column_of_word(Index sentence, TokenId word) const;
  TokenId word_in_column(Index sentence, Index column) const;

  Backend& backend_;
  Ensemble ensemble_;
  const DecodingOptions& options_;
  std::deque<ModelScorer> scorers_;
  Index longest_source_ = 0;
  std::vector<std::vector<TokenId>> own_words_;  // With a shortlist: by sentence.

  Prediction prediction_;  // Views of what follows.
  std::vector<float> log_probs_, wanted_log_probs_, attention_, alignment_;
  std::vector<TokenId> words_, wanted_words_, features_;
};

}  // namespace onmt
