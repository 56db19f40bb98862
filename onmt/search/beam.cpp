#include "onmt/search/beam.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "onmt/base/error.h"

namespace onmt {
namespace {

constexpr Index kRoot = -1;
constexpr float kInitialCoverage = 1e-4F;  // Keeps the logarithm finite.

}  // namespace

Beam::Beam(const DecodingOptions& options, Index source_length)
    : options_(options), source_length_(source_length) {
  live_.push_back({.word = kBegin, .parent = 0, .node = kRoot, .log_prob = 0});
  if (options.coverage_norm > 0) live_[0].coverage.assign(source_length, kInitialCoverage);
}

// The penalty of Wu et al. (2016): beta * sum(log(min(attention so far, 1))).
double Beam::cover(Live& hypothesis, const float* attention) const {
  double sum = 0;
  for (Index s = 0; s < source_length_; ++s)
    sum += std::log(std::min(hypothesis.coverage[s] += attention[s], 1.F));
  return options_.coverage_norm * sum;
}

std::vector<Beam::Candidate> Beam::best_candidates(const Prediction& prediction) {
  const double divisor = options_.length_divisor(steps_);
  std::vector<Candidate> candidates;
  for (Index row = 0; row < std::ssize(live_); ++row) {
    const double penalty =
        options_.coverage_norm > 0 ? cover(live_[row], prediction.attention.row(row)) : 0;
    const auto consider = [&](TokenId word, double own_log_prob) {
      const double log_prob = live_[row].log_prob + own_log_prob;
      const double score = log_prob / divisor + penalty;
      if (std::isfinite(score)) candidates.push_back({score, log_prob, row, word});
    };
    for (Index k = 0; k < prediction.words.cols && prediction.words(row, k) != kNoRow; ++k)
      consider(prediction.words(row, k), prediction.log_probs(row, k));
    if (prediction.end_surprise)
      consider(kEnd, -prediction.end_surprise[row] * options_.eos_norm * double(source_length_) /
                         double(steps_));
  }
  if (candidates.empty())
    throw Error(
        "The model's predictions are not numbers: its training has diverged. Use an earlier "
        "checkpoint.");
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  candidates.resize(std::min(std::ssize(candidates), options_.beam_size));
  return candidates;
}

Index Beam::add_node(const Candidate& candidate, const Prediction& prediction) {
  Node& node = nodes_.emplace_back(Node{live_[candidate.parent].node, candidate.word});
  if (options_.uses_attention()) {
    const std::span attention(prediction.attention.row(candidate.parent), source_length_);
    node.alignment = std::ranges::max_element(attention) - attention.begin();
    if (options_.keeps_attention) node.attention.assign(attention.begin(), attention.end());
  }
  for (Index f = 0; f < prediction.features.cols; ++f)
    node.features.push_back(prediction.features(candidate.parent, f));
  return std::ssize(nodes_) - 1;
}

void Beam::advance(const Prediction& prediction) {
  const bool is_at_limit = ++steps_ >= options_.length_limit(source_length_);
  std::vector<Live> next;
  double best_live_score = 0;
  for (const Candidate& c : best_candidates(prediction)) {
    if (c.word == kEnd) {
      ended_.push_back({c.score, c.log_prob, add_node(c, prediction), false});
    } else if (is_at_limit) {
      ended_.push_back({c.score, c.log_prob, add_node(c, prediction), true});
    } else {
      if (next.empty()) best_live_score = c.score;
      next.push_back(
          {c.word, c.parent, add_node(c, prediction), c.log_prob, live_[c.parent].coverage});
    }
  }
  std::ranges::stable_sort(ended_, std::greater(), &Ended::score);
  ended_.resize(std::min(std::ssize(ended_), options_.n_best));

  if (std::ssize(ended_) == options_.n_best && ended_.back().score >= best_live_score) next.clear();
  live_ = std::move(next);
}

std::vector<Hypothesis> Beam::results() const {
  std::vector<Hypothesis> hypotheses;
  for (const Ended& ended : ended_) {
    Hypothesis& h = hypotheses.emplace_back(Hypothesis{
        .log_prob = ended.log_prob, .score = ended.score, .is_truncated = ended.is_truncated});
    for (Index node = ended.node; node != kRoot; node = nodes_[node].previous) {
      h.features.push_back(nodes_[node].features);
      if (options_.keeps_attention) h.attention.push_back(nodes_[node].attention);
      if (nodes_[node].word == kEnd) continue;
      h.words.push_back(nodes_[node].word);
      if (options_.replaces_unknown()) h.alignments.push_back(nodes_[node].alignment);
    }
    std::ranges::reverse(h.words);
    std::ranges::reverse(h.alignments);
    std::ranges::reverse(h.features);
    std::ranges::reverse(h.attention);
  }
  return hypotheses;
}

}  // namespace onmt
