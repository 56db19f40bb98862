#pragma once

#include "onmt/search/beam.h"

namespace onmt {

// Appends the candidates that extend one hypothesis by one token.
class Beam::Extender {
 public:
  // `penalty` is added to each candidate's score.
  Extender(Beam& beam, const Prediction& prediction, Index row, double penalty,
           std::vector<Candidate>& candidates);

  void extend();

 private:
  void add(TokenId word, double log_prob, TermProgress::Move move = {}, double bonus = 0);
  void force(Index term);
  void begin_terms();
  void add_model_word(TokenId word, double log_prob);
  void add_best_words();
  void add_sampled_word();

  std::vector<TokenId> blocked_words() const;
  double attention_on(Index term) const;
  bool joins_word(TokenId word) const;
  bool is_allowed(TokenId word) const;

  Beam& beam_;
  const Constraints& constraints_;
  const Prediction& prediction_;
  Index row_;
  const Live& live_;
  double penalty_;
  double divisor_;
  std::vector<Candidate>& candidates_;
  std::vector<Index> open_terms_;
  std::vector<TokenId> blocked_;
};

}  // namespace onmt
