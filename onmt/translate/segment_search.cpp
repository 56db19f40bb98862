#include "onmt/translate/segment_search.h"

#include <algorithm>

namespace onmt {
namespace {

constexpr Index kMaxRetries = 2;
// In nats a token. A correction that costs more has derailed the model, and does more harm than
// good.
constexpr double kMaxFluencyLoss = 0.8;

}  // namespace

SegmentSearch::SegmentSearch(Segment& segment, const Model& model, const DecodingOptions& options)
    : segment_(segment),
      model_(model),
      options_(options),
      codec_(std::in_place, segment, model, options) {
  if (TermDraft::is_needed(segment)) draft_ = std::make_unique<TermDraft>(segment, model, options);
}

SearchQuery SegmentSearch::query(Index id) const {
  if (draft_) return draft_->query(id);
  SearchQuery query = codec_->query(id);
  query.constraints.block_ngram_repeat = block_ngram_repeat_;
  query.constraints.min_length = min_length_;
  if (max_length_ > 0) query.constraints.max_length = max_length_;
  for (std::size_t i = 0; i < rivals_.size(); ++i) query.constraints.terms[i].rivals = rivals_[i];
  return query;
}

std::optional<std::vector<Translation>> SegmentSearch::take(std::vector<Hypothesis> hypotheses) {
  std::vector<Translation> n_best;
  if (draft_) {
    if (draft_->take(hypotheses)) return std::nullopt;
    n_best = std::move(draft_->translations());
    rivals_ = draft_->rivals();
    draft_.reset();
    if (n_best.empty()) return std::nullopt;
  } else {
    for (Hypothesis& hypothesis : hypotheses)
      n_best.push_back(codec_->decode(std::move(hypothesis)));
  }
  // A tiny vocabulary or length limit may not allow n_best hypotheses. The last one repeats.
  n_best.resize(segment_.n_best > 0 ? segment_.n_best : options_.n_best,
                Translation(n_best.back()));
  if (!segment_.is_checked) return n_best;

  std::vector<Findings> findings;
  for (Translation& translation : n_best) {
    translation.terms.resize(segment_.sentence.terms.size());
    translation.failed_checks =
        findings.emplace_back(check_translation(segment_, translation)).failed;
  }

  // A loop or an empty line scores well, so its score is no measure.
  const auto is_degenerate = [&] {
    return best_[0].failed_checks.contains("repetition") ||
           best_[0].failed_checks.contains("empty");
  };
  if (best_.empty() ||
      (findings[0].faults < best_faults_ &&
       (is_degenerate() || n_best[0].fluency >= best_[0].fluency - kMaxFluencyLoss))) {
    segment_.is_corrected = !best_.empty();
    best_ = std::move(n_best);
    best_faults_ = findings[0].faults;
  }
  if (best_faults_ > 0 && retries_++ < kMaxRetries && prepare_retry(findings[0]))
    return std::nullopt;
  return std::move(best_);
}

// Adds the remedies to those of earlier tries. False if none is new.
bool SegmentSearch::prepare_retry(const Findings& findings) {
  if (!retry_) retry_ = std::make_unique<Segment>(segment_);
  std::vector<Term>& terms = retry_->sentence.terms;
  const std::tuple before(terms.size(), block_ngram_repeat_, min_length_);
  for (const Term& term : findings.missing)
    if (std::ranges::none_of(terms,
                             [&](const Term& other) { return other.source.overlaps(term.source); }))
      terms.push_back(term);
  if (findings.repeated_tokens > 0)
    block_ngram_repeat_ =
        block_ngram_repeat_ > 1 ? block_ngram_repeat_ - 1 : findings.repeated_tokens;
  min_length_ = std::max(min_length_, findings.min_length);
  max_length_ = std::max(max_length_, findings.max_length);
  codec_.emplace(*retry_, model_, options_);
  return before != std::tuple(terms.size(), block_ngram_repeat_, min_length_);
}

}  // namespace onmt
