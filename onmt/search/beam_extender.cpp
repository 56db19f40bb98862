#include "onmt/search/beam_extender.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace onmt {
namespace {

// Chosen on Multi30k's validation set, with an LSTM and a Transformer.
constexpr double kMinAttention = 0.01;    // On a term's source, for the term to replace a word.
constexpr double kAttentionWeight = 1.5;  // Weighs the logarithm of that attention in the score.
constexpr double kContinuingAttention = 0.6;  // For the term to replace the next word too.
constexpr double kCompoundAttention = 0.3;    // For the term to replace the last part of a word.
constexpr double kNumberAttention = 0.3;      // Added where a number replaces another number.
constexpr double kRivalPenalty = -3;          // For a word that would say a term a second time.

}  // namespace

Beam::Extender::Extender(Beam& beam, const Prediction& prediction, Index row, double penalty,
                         std::vector<Candidate>& candidates)
    : beam_(beam),
      constraints_(beam.query_.constraints),
      prediction_(prediction),
      row_(row),
      live_(beam.live_[row]),
      penalty_(penalty),
      divisor_(beam.options_.length_divisor(beam.steps_ + 1)),
      candidates_(candidates),
      open_terms_(live_.terms.open_terms()) {}

void Beam::Extender::extend() {
  const Index step = beam_.steps_;
  if (step < constraints_.prompt_tokens) return add(constraints_.prefix[step], 0);
  if (beam_.is_in_prefix())
    return add(constraints_.prefix[step], prediction_.log_prob_of(row_, constraints_.prefix[step]));
  if (live_.terms.is_in_mid_term(constraints_)) return force(live_.terms.last());

  if (beam_.must_end(live_)) return add(kEnd, prediction_.log_prob_of(row_, kEnd));

  begin_terms();
  if (beam_.fits_only_terms(live_)) return;
  blocked_ = blocked_words();
  if (beam_.options_.sampling) return add_sampled_word();
  add_best_words();
  if (beam_.options_.eos_norm > 0 && beam_.may_end(live_))
    add(kEnd, prediction_.log_prob_of(row_, kEnd) * beam_.options_.eos_norm *
                  double(beam_.source_length_) / double(step + 1));
}

void Beam::Extender::add(TokenId word, double own_log_prob, TermProgress::Move move, double bonus) {
  const double log_prob = live_.log_prob + own_log_prob;
  bonus += live_.bonus;
  const double score = (log_prob + bonus) / divisor_ + penalty_;
  if (std::isfinite(score) && score > beam_.score_to_beat_)
    candidates_.push_back({score, log_prob, bonus, row_, word, move});
}

void Beam::Extender::force(Index term) {
  const TokenId word = live_.terms.next_word(constraints_, term);
  add(word, prediction_.log_prob_of(row_, word), {term, /*is_forced=*/true});
}

void Beam::Extender::begin_terms() {
  const bool is_urgent = beam_.fits_only_terms(live_);
  for (const Index term : open_terms_)
    if (is_urgent || !joins_word(constraints_.terms[term].words[0])) force(term);
}

// The share of attention on the term's source. Attention on the source's </s> is left out.
double Beam::Extender::attention_on(Index term) const {
  if (!prediction_.alignment) return 0;
  const float* weights = prediction_.alignment.row(row_);
  const RequiredTerm& required = constraints_.terms[term];
  return std::accumulate(weights + required.first_source, weights + required.end_source, 0.0) /
         std::accumulate(weights, weights + beam_.source_length_, 1e-9);
}

// Adds a token that the model chose. If the model attends to a term's source, the term may later
// replace the token, the rest of its word, and further words that attend to the same source.
void Beam::Extender::add_model_word(TokenId word, double log_prob) {
  if (word == kEnd || !constraints_.kind_of) return add(word, log_prob);
  const TokenKind kind = constraints_.kind_of(word);
  const bool continues_word = joins_word(word);
  const auto is_rival_of = [&](const RequiredTerm& term) {
    return std::ranges::count(term.rivals, word) > 0;
  };
  const Index last = live_.terms.last();
  if (last != TermProgress::kNone && !live_.terms.places()[last].is_forced &&
      (continues_word || is_rival_of(constraints_.terms[last]) ||
       (kind <= TokenKind::letters && !constraints_.terms[last].is_number &&
        attention_on(last) > kContinuingAttention)))
    return add(word, log_prob, {last});
  if (kind == TokenKind::other) return add(word, log_prob);

  // Where every number is a term, any number that the model writes is meant for one of them.
  const bool is_stray_number = kind == TokenKind::digits && constraints_.has_only_required_numbers;
  const bool is_rival = std::ranges::any_of(constraints_.terms, is_rival_of);
  add(word, log_prob, {}, is_stray_number || is_rival ? kRivalPenalty : 0);
  if (continues_word && constraints_.kind_of(live_.word) == TokenKind::letters) return;
  for (const Index term : open_terms_) {
    const RequiredTerm& required = constraints_.terms[term];
    const double attention =
        is_rival_of(required)
            ? 1
            : attention_on(term) + (is_stray_number && required.is_number ? kNumberAttention : 0);
    if (attention > (continues_word ? kCompoundAttention : kMinAttention))
      add(word, log_prob, {term}, kAttentionWeight * std::log(std::min(attention, 1.0)));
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
      add_model_word(word, prediction_.log_probs(row_, k));
      ++taken;
    }
    if (taken > 0) return;
  }
}

void Beam::Extender::add_sampled_word() {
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
    if (const Index k = (*beam_.options_.sampling)(log_probs, beam_.query_.random); k >= 0)
      return add(prediction_.words(row_, k), log_probs[k]);
  }
}

// Tokens that would repeat an n-gram, or complete an unwritten term without counting as that term.
std::vector<TokenId> Beam::Extender::blocked_words() const {
  const Index size = constraints_.block_ngram_repeat;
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
  for (const Index term : open_terms_) add_last_if_rest_is_written(constraints_.terms[term].words);
  return words;
}

bool Beam::Extender::joins_word(TokenId word) const {
  return live_.node != kRoot && constraints_.joins_word &&
         constraints_.joins_word(live_.word, word);
}

bool Beam::Extender::is_allowed(TokenId word) const {
  const Index last = live_.terms.last();
  const bool follows_term = last != TermProgress::kNone && live_.terms.places()[last].is_forced;
  return std::ranges::find(blocked_, word) == blocked_.end() && !(follows_term && joins_word(word));
}

}  // namespace onmt
