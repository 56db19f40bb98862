#include "onmt/search/beam_extender.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace onmt {
static double envd(const char* n, double d) {
  const char* v = getenv(n);
  return v ? atof(v) : d;
}

Beam::Extender::Extender(Beam& beam, const Prediction& prediction, Index row, double penalty,
                         std::vector<Candidate>& candidates)
    : beam_(beam),
      constraints_(beam.request_.constraints),
      prediction_(prediction),
      row_(row),
      live_(beam.live_[row]),
      penalty_(penalty),
      divisor_(beam.options_.length_divisor(beam.steps_ + 1)),
      candidates_(candidates) {}

void Beam::Extender::extend() {
  const Index step = beam_.steps_;
  if (beam_.is_in_prefix()) return add_wanted(constraints_.prefix[step]);
  if (const Index term = live_.terms.current(); term != TermProgress::kNone)
    return add_wanted(live_.terms.next_word(constraints_, term, step), term);

  const Index missing = beam_.term_tokens_ - live_.terms.tokens_written();
  if (missing > 0) begin_terms();
  if (step + missing >= beam_.length_limit_) return;  // Only the terms still fit.
  discouraged_ = discouraged_words();
  if (beam_.options_.sampling) return add_drawn_word();
  add_best_words();
  if (beam_.options_.eos_norm > 0 && beam_.may_end(live_))
    add(kEnd, prediction_.log_prob_of(row_, kEnd) * beam_.options_.eos_norm *
                  double(beam_.source_length_) / double(step + 1));
}

void Beam::Extender::add(TokenId word, double own_log_prob, Index term, double bonus) {
  const double log_prob = live_.log_prob + own_log_prob;
  bonus += live_.bonus;
  const double score = (log_prob + bonus) / divisor_ + penalty_;
  if (std::isfinite(score)) candidates_.push_back({score, log_prob, bonus, row_, word, term});
}

void Beam::Extender::add_wanted(TokenId word, Index term) {
  add(word, prediction_.log_prob_of(row_, word), term);
}

// A model gives a term that it does not know no chance anywhere. So the term also gets the share of
// the attention that is on its source, which puts it where the model's own word would stand.
void Beam::Extender::begin_terms() {
  const bool is_urgent =
      beam_.steps_ + beam_.term_tokens_ - live_.terms.tokens_written() >= beam_.length_limit_;
  for (Index term = 0; term < std::ssize(constraints_.terms); ++term) {
    const RequiredTerm& required = constraints_.terms[term];
    const TokenId word = required.words[0];
    if (!live_.terms.is_open(term) || (!is_urgent && are_glued(word))) continue;
    const double own = prediction_.log_prob_of(row_, word);
    double attended = 0;
    for (Index s = required.first_source; s < required.end_source && prediction_.alignment; ++s)
      attended += prediction_.alignment(row_, s);
    static const double kW = envd("TW", 1), kP = envd("TP", 2);
    const double helped = std::exp(own) + kW * std::pow(attended, kP);
    add(word, own, term, helped > 0 ? std::min(std::log(helped), 0.0) - own : 0);
  }
}

// If nothing else is left, a repetition is better than no translation.
void Beam::Extender::add_best_words() {
  const bool may_end = beam_.may_end(live_) && beam_.options_.eos_norm == 0;
  const Index considered = std::min(beam_.words_needed(), prediction_.words.cols);
  Index taken = 0;
  for (const bool is_strict : {true, false}) {
    for (Index k = 0; k < considered && taken < beam_.options_.beam_size; ++k) {
      const TokenId word = prediction_.words(row_, k);
      if (word == kNoRow || (word == kEnd ? !may_end : is_strict && !is_allowed(word))) continue;
      add(word, prediction_.log_probs(row_, k));
      ++taken;
    }
    if (taken > 0) return;
  }
}

void Beam::Extender::add_drawn_word() {
  const Index needed = beam_.words_needed();
  const Index count =
      needed > 0 ? std::min(needed, prediction_.words.cols) : prediction_.words.cols;
  for (const bool is_strict : {true, false}) {
    std::vector<float> log_probs(count, -INFINITY);
    for (Index k = 0; k < count; ++k) {
      const TokenId word = prediction_.words(row_, k);
      if (word != kNoRow && (word == kEnd ? beam_.may_end(live_) : !is_strict || is_allowed(word)))
        log_probs[k] = prediction_.log_probs(row_, k);
    }
    if (const Index k = (*beam_.options_.sampling)(log_probs, beam_.request_.random); k >= 0)
      return add(prediction_.words(row_, k), log_probs[k]);
  }
}

// Those that would repeat an n-gram, or spell an open term without counting as that term.
std::vector<TokenId> Beam::Extender::discouraged_words() const {
  const Index size = beam_.options_.block_ngram_repeat;
  if (size == 0 && constraints_.terms.empty()) return {};
  const std::vector<TokenId> written = beam_.words_up_to(live_.node);
  std::vector<TokenId> words;
  const auto add_last_if_rest_is_written = [&](std::span<const TokenId> run) {
    const std::size_t rest = run.size() - 1;
    if (rest <= written.size() &&
        std::ranges::equal(run.first(rest), std::span(written).last(rest)))
      words.push_back(run.back());
  };
  for (Index first = 0; size > 0 && first + size <= std::ssize(written); ++first)
    add_last_if_rest_is_written(std::span(written).subspan(first, size));
  for (Index term = 0; term < std::ssize(constraints_.terms); ++term)
    if (live_.terms.is_open(term)) add_last_if_rest_is_written(constraints_.terms[term].words);
  return words;
}

bool Beam::Extender::are_glued(TokenId word) const {
  return live_.node != kRoot && constraints_.are_glued && constraints_.are_glued(live_.word, word);
}

bool Beam::Extender::is_allowed(TokenId word) const {
  return std::ranges::find(discouraged_, word) == discouraged_.end() &&
         !(live_.terms.has_just_ended_one(beam_.steps_) && are_glued(word));
}

}  // namespace onmt
