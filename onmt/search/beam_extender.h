#pragma once

#include "onmt/search/beam.h"

namespace onmt {

// Lists the ways in which one hypothesis may go on.
class Beam::Extender {
 public:
  // `penalty` is added to their scores.
  Extender(Beam& beam, const Prediction& prediction, Index row, double penalty,
           std::vector<Candidate>& candidates);

  void extend();

 private:
  void add(TokenId word, double log_prob, TermProgress::Move move = {}, double bonus = 0);
  void spell(Index term);
  void begin_terms();
  void add_own_word(TokenId word, double log_prob);
  void add_best_words();
  void add_drawn_word();

  std::vector<TokenId> discouraged_words() const;
  double attention_on(Index term) const;
  bool are_glued(TokenId word) const;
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
  std::vector<TokenId> discouraged_;
};

}  // namespace onmt
