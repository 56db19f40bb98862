#include "onmt/search/decoding_options.h"

#include <algorithm>
#include <cmath>

#include "onmt/base/error.h"

namespace onmt {

void DecodingOptions::describe(OptionSet& v) {
  v.group("Decoding");
  v("beam_size", beam_size, "Hypotheses kept per sentence.", between(1, 10000));
  v("max_sent_length", max_sent_length, "Most tokens in a translation.", between(1, 1e9));
  v("max_length_ratio", max_length_ratio,
    "Also stop at this many tokens per source token, plus ten; 0 does not.", between(0, 1e6));
  v("length_penalty", length_penalty,
    "Divide scores by ((5 + length) / 6)^A, or by length^A, where A is -length_norm.",
    Choices<LengthPenalty>{{"opennmt", LengthPenalty::opennmt},
                           {"average", LengthPenalty::average}});
  v("length_norm", length_norm,
    "The exponent A of the length penalty. By default 0, or 1 with -length_penalty average.",
    between(0, 10));
  v("coverage_norm", coverage_norm, "Weight of the penalty for source words left unattended.",
    at_least(0));
  v("replace_unk", replace_unk, "Replace <unk> by the source word that had the most attention.");
  v("replace_unk_tagged", replace_unk_tagged, "Like -replace_unk, but write ｟unk:word｠.");
  v("ban_unk_token", ban_unk_token, "Never write <unk>.");
  v("eos_norm", eos_norm,
    "Multiply the log-probability of </s> by this, times source length over length so far.",
    at_least(0));
  v("min_length", min_length, "Fewest tokens in a translation. It is never empty.", at_least(0));
  v("block_ngram_repeat", block_ngram_repeat,
    "No run of this many tokens may come twice; 0 allows all.", at_least(0));
  v("beam_prune", beam_prune,
    "Drop hypotheses whose log-probability is this far below the best one's; 0 drops none.",
    at_least(0));
}

void DecodingOptions::check(bool model_has_attention) const {
  if (n_best > beam_size)
    throw InputError("-n_best {} is more than -beam_size {}. Raise the beam size.", n_best,
                     beam_size);
  if (uses_attention() && !model_has_attention)
    throw InputError("-{} needs attention, and the model has -attention none. Leave it out.",
                     keeps_attention      ? "save_attention"
                     : replaces_unknown() ? "replace_unk"
                                          : "coverage_norm");
}

Index DecodingOptions::length_limit(Index source_length) const {
  if (max_length_ratio == 0) return max_sent_length;
  return std::min(max_sent_length, Index(max_length_ratio * double(source_length)) + 10);
}

double DecodingOptions::length_divisor(Index tokens) const {
  return length_penalty == LengthPenalty::average
             ? std::pow(double(tokens), length_norm.value_or(1))
             : std::pow((5 + double(tokens)) / 6, length_norm.value_or(0));
}

}  // namespace onmt
