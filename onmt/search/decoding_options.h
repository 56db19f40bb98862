#pragma once

#include <memory>
#include <optional>

#include "onmt/base/options.h"
#include "onmt/search/token_sampling.h"
#include "onmt/text/phrase_table.h"

namespace onmt {

// The options of search. A model stores those given in training as its defaults.
struct DecodingOptions {
  enum class LengthPenalty { opennmt, average };

  Index beam_size = 5;
  Index n_best = 1;  // Not in describe(), so never stored: it changes the output's shape.
  Index max_sent_length = 250;
  double max_length_ratio = 4;
  LengthPenalty length_penalty = LengthPenalty::opennmt;
  std::optional<double> length_norm;
  double coverage_norm = 0;
  bool replace_unk = false;
  bool replace_unk_tagged = false;
  double eos_norm = 0;
  Index min_length = 1;
  bool ban_unk_token = false;
  Index block_ngram_repeat = 0;
  double beam_prune = 0;
  // Like n_best, these belong to one job and not to the model.
  std::shared_ptr<const PhraseTable> phrase_table;
  bool keeps_attention = false;
  double lm_weight = 0.1;
  std::optional<TokenSampling> sampling;  // In place of search: beam_size translations are drawn.

  void describe(OptionSet& v);
  // Refuses what cannot work together, or with the model.
  void check(bool model_has_attention) const;

  // The most tokens that a translation may have.
  Index length_limit(Index source_length) const;
  // What the log-probability of `tokens` tokens, </s> included, is divided by.
  double length_divisor(Index tokens) const;
  bool replaces_unknown() const { return replace_unk || replace_unk_tagged || phrase_table; }
  bool uses_attention() const { return coverage_norm > 0 || replaces_unknown() || keeps_attention; }
};

}  // namespace onmt
