#include "onmt/search/beam.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "onmt/base/error.h"
#include "onmt/search/beam_extender.h"

namespace onmt {
namespace {

constexpr float kInitialCoverage = 1e-4F;  // Keeps the logarithm finite.
constexpr Index kSpareWords = 8;           // Extra words, in case constraints rule some out.

}  // namespace

Beam::Beam(const DecodingOptions& options, Index source_length, SearchQuery query)
    : options_(options),
      query_(std::move(query)),
      source_length_(source_length),
      term_tokens_(query_.constraints.term_tokens()),
      length_limit_(options.length_limit(source_length) + term_tokens_ +
                    std::ssize(query_.constraints.prefix)) {
  require(!options.sampling || term_tokens_ == 0, "sampling cannot place terms");
  if (query_.n_best == 0) query_.n_best = options.n_best;
  Constraints& own = query_.constraints;
  if (own.block_ngram_repeat == 0) own.block_ngram_repeat = options.block_ngram_repeat;
  own.min_length = std::max({own.min_length, options.min_length, Index(1)});
  Live first{.word = kBegin, .node = kRoot, .terms = TermProgress(query_.constraints)};
  if (options.coverage_norm > 0) first.coverage.assign(source_length, kInitialCoverage);
  live_.assign(options.sampling ? options.beam_size : 1, first);
}

std::span<const TokenId> Beam::features_of(const Live& live) const {
  return live.node != kRoot ? nodes_[live.node].features : std::span<const TokenId>();
}

bool Beam::may_end(const Live& live) const {
  return steps_ - query_.constraints.prompt_tokens >= query_.constraints.min_length &&
         live.terms.tokens_written() == term_tokens_;
}

bool Beam::must_end(const Live& live) const {
  const Constraints& own = query_.constraints;
  return own.max_length > 0 && steps_ - own.prompt_tokens >= own.max_length && may_end(live);
}

bool Beam::fits_only_terms(const Live& live) const {
  const Constraints& own = query_.constraints;
  const Index missing = term_tokens_ - live.terms.tokens_written();
  return steps_ + missing >= length_limit_ ||
         (missing > 0 && own.max_length > 0 &&
          steps_ + missing >= own.prompt_tokens + own.max_length);
}

Index Beam::words_needed() const {
  const Index best = options_.sampling ? options_.sampling->top_k : options_.beam_size;
  if (best == 0) return 0;
  if (term_tokens_ > 0 || query_.constraints.block_ngram_repeat > 0) return best + kSpareWords;
  return may_end(live_[0]) && options_.eos_norm == 0 ? best : best + 1;
}

std::vector<TokenId> Beam::wanted_words(const Live& live) const {
  const Constraints& constraints = query_.constraints;
  if (steps_ < constraints.prompt_tokens) return {};
  if (is_in_prefix()) return {constraints.prefix[steps_]};
  if (live.terms.is_in_mid_term(constraints))
    return {live.terms.next_word(constraints, live.terms.last())};
  std::vector<TokenId> words(options_.eos_norm > 0 || must_end(live) ? 1 : 0, kEnd);
  for (const Index term : live.terms.open_terms())
    words.push_back(constraints.terms[term].words[0]);
  return words;
}

std::vector<TokenId> Beam::words_up_to(Index node) const {
  std::vector<TokenId> words;
  for (; node != kRoot; node = nodes_[node].previous) words.push_back(nodes_[node].word);
  std::ranges::reverse(words);
  return words;
}

// Adds the attention to the coverage, and returns the coverage penalty of Wu et al. (2016):
// beta * sum(log(min(attention so far, 1))).
double Beam::add_coverage(Live& hypothesis, const float* attention) const {
  double sum = 0;
  for (Index s = 0; s < source_length_; ++s) {
    hypothesis.coverage[s] += attention[s];
    sum += std::log(std::min(hypothesis.coverage[s], 1.F));
  }
  return options_.coverage_norm * sum;
}

// Prunes the candidates, and sorts them best first. Candidates compete within their bank: those
// that have written the same number of term tokens.
void Beam::keep_best(std::vector<Candidate>& candidates) const {
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  const auto tokens_after = [&](const Candidate& c) {
    return live_[c.parent].terms.tokens_after(query_.constraints, c.move);
  };
  const Index furthest = tokens_after(std::ranges::max(candidates, {}, tokens_after));
  const bool prunes = options_.beam_prune > 0 && !options_.sampling;

  struct Bank {
    Index kept = 0;
    double best_log_prob = 0;
  };
  std::vector<Bank> banks(furthest + 1);
  Index kept = 0, used_banks = 0;
  std::erase_if(candidates, [&](const Candidate& c) {
    Bank& bank = banks[tokens_after(c)];
    if (bank.kept == 0) bank.best_log_prob = c.log_prob + c.bonus;
    const bool is_leader =
        bank.kept == 0 && (used_banks++ < kMaxBanks || tokens_after(c) == furthest);
    const bool has_room = (tokens_after(c) == term_tokens_ ? bank.kept : kept) < options_.beam_size;
    const bool is_far_behind = prunes && bank.kept >= query_.n_best &&
                               c.log_prob + c.bonus < bank.best_log_prob - options_.beam_prune;
    if (!is_leader && (!has_room || is_far_behind)) return true;
    ++bank.kept;
    ++kept;
    return false;
  });
}

Index Beam::add_node(const Candidate& candidate, const Prediction& prediction) {
  const Live& parent = live_[candidate.parent];
  Node& node = nodes_.emplace_back(
      Node{parent.node, candidate.word, float(candidate.log_prob - parent.log_prob)});
  if (options_.uses_attention()) {
    const std::span attention(prediction.attention.row(candidate.parent), source_length_);
    node.alignment = std::ranges::max_element(attention) - attention.begin();
    if (options_.keeps_attention) node.attention.assign(attention.begin(), attention.end());
  }
  if (query_.keeps_alignment && prediction.alignment) {
    const float* weights = prediction.alignment.row(candidate.parent);
    node.soft_alignment.assign(weights, weights + source_length_);
  }
  for (Index f = 0; f < prediction.features.cols; ++f)
    node.features.push_back(prediction.features(candidate.parent, f));
  return std::ssize(nodes_) - 1;
}

void Beam::advance(const Prediction& prediction) {
  std::vector<Candidate> candidates;
  const std::size_t enough = 4 * options_.beam_size + 64;
  candidates.reserve(enough);
  score_to_beat_ = -std::numeric_limits<double>::infinity();
  for (Index row = 0; row < std::ssize(live_); ++row) {
    const double penalty =
        options_.coverage_norm > 0 ? add_coverage(live_[row], prediction.attention.row(row)) : 0;
    Extender(*this, prediction, row, penalty, candidates).extend();
    // Pruning early keeps a wide beam from sorting the square of its size.
    if (term_tokens_ > 0 || candidates.size() < enough) continue;
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
    candidates.resize(options_.beam_size);
    score_to_beat_ = candidates.back().score;
  }
  if (candidates.empty())
    throw Error(
        "The model's predictions are not numbers: its training has diverged. Use an earlier "
        "checkpoint.");
  keep_best(candidates);

  std::vector<Live> next;
  double best_live_score = 0;
  for (const Candidate& c : candidates) {
    Live after{c.word,
               c.parent,
               add_node(c, prediction),
               c.log_prob,
               c.bonus,
               live_[c.parent].coverage,
               live_[c.parent].terms};
    after.terms.advance(query_.constraints, c.move, steps_);
    if (c.word == kEnd || steps_ + 1 >= length_limit_) {
      ended_.push_back({c.score, c.log_prob, after.node, c.word != kEnd, after.terms.places()});
      continue;
    }
    if (next.empty()) best_live_score = c.score;
    next.push_back(std::move(after));
  }
  ++steps_;

  std::ranges::stable_sort(ended_, std::greater(), &Ended::score);
  ended_.resize(std::min(std::ssize(ended_), query_.n_best));
  if (std::ssize(ended_) == query_.n_best && ended_.back().score >= best_live_score) next.clear();
  live_ = std::move(next);
}

std::vector<Hypothesis> Beam::results() const {
  std::vector<Hypothesis> hypotheses;
  for (const Ended& ended : ended_) {
    Hypothesis& h = hypotheses.emplace_back(Hypothesis{.log_prob = ended.log_prob,
                                                       .score = ended.score,
                                                       .is_truncated = ended.is_truncated,
                                                       .terms = ended.terms});
    std::vector<const Node*> path;
    for (Index node = ended.node; node != kRoot; node = nodes_[node].previous)
      path.push_back(&nodes_[node]);
    std::ranges::reverse(path);
    for (const Node* node : path) {
      h.log_probs.push_back(node->log_prob);
      h.features.push_back(node->features);
      if (options_.keeps_attention) h.attention.push_back(node->attention);
      if (query_.keeps_alignment) h.soft_alignment.push_back(node->soft_alignment);
      if (node->word == kEnd) continue;
      h.words.push_back(node->word);
      if (options_.replaces_unknown()) h.alignments.push_back(node->alignment);
    }
  }
  return hypotheses;
}

}  // namespace onmt
