#include "onmt/search/beam_search.h"

#include <algorithm>
#include <utility>

namespace onmt {
namespace {

// Source tokens that are encoded in one call, for each sentence of the batch size.
constexpr Index kGroupTokensPerSlot = 8;

void check_alike(const Ensemble& ensemble) {
  const TranslationModel& first = ensemble.first();
  for (const TranslationModel* other : ensemble.models)
    if (other != &first && !(other->source_codec() == first.source_codec() &&
                             other->target_codec() == first.target_codec()))
      throw InputError(
          "The models of an ensemble need the same vocabularies and tokenizers. Train them on one "
          "data set, or prepare the others' with 'onmt-preprocess -vocab_from MODEL'.");
  const LanguageModel* language_model = ensemble.language_model;
  if (language_model != nullptr &&
      (!(language_model->target_codec().vocabulary() == first.target_codec().vocabulary()) ||
       !language_model->target_codec().features().empty()))
    throw InputError(
        "-lm_model needs the translation model's target vocabulary, and no features. Prepare its "
        "text with 'onmt-preprocess -data_type monotext -vocab_from MODEL'.");
}

}  // namespace

BeamSearch::BeamSearch(Backend& backend, const Ensemble& ensemble, DecodingOptions options)
    : target_(ensemble.first().target_codec()),
      options_(std::move(options)),
      scorer_(backend, ensemble, options_) {
  options_.check(ensemble.first().architecture().has_attention());
  check_alike(ensemble);
}

void BeamSearch::restart(Index batch_size) {
  batch_size_ = batch_size;
  sentences_.clear();
  running_ = waiting_ = tokens_ = 0;
}

bool BeamSearch::wants_more(Index sentences, Index tokens) const {
  const Index vacant = batch_size_ - running_ - waiting_;
  return vacant > 0 && sentences < std::max(vacant, batch_size_ / 2) &&
         tokens < kGroupTokensPerSlot * std::max<Index>(batch_size_, 32) &&
         tokens_ + tokens < batch_size_ * kTokensPerSlot;
}

void BeamSearch::add(std::vector<SearchQuery> group) {
  std::vector<std::int32_t> kept;
  for (std::int32_t i = 0; i < std::ssize(sentences_); ++i)
    if (sentences_[i].beam) kept.push_back(i);
  std::erase_if(sentences_, [](const Sentence& sentence) { return !sentence.beam; });

  std::vector<TokenPair> pairs;
  std::vector<std::vector<TokenId>> needed;
  for (SearchQuery& query : group) {
    const Index length = std::ssize(query.sentence.source);
    pairs.push_back(query.sentence);
    needed.push_back(query.constraints.words());
    const Index id = query.id;
    sentences_.push_back({std::make_unique<Beam>(options_, length, std::move(query)), id, length});
    tokens_ += length;
    ++waiting_;
  }
  scorer_.admit(kept, pairs, std::move(needed));
}

void BeamSearch::end(Sentence& sentence) {
  --(sentence.is_running ? running_ : waiting_);
  tokens_ -= sentence.tokens;
  sentence.beam.reset();
}

void BeamSearch::cancel(Index id) {
  for (Sentence& sentence : sentences_)
    if (sentence.beam && sentence.id == id) end(sentence);
}

void BeamSearch::add_rows(Sentence& sentence, std::int32_t number, SearchRows& rows,
                          EnsembleScorer::Needs& needs) const {
  const Beam& beam = *sentence.beam;
  const Index earlier_row = std::exchange(sentence.first_row, rows.size());
  const bool has_features = sentence.steps > (target_.features_lag() ? 1 : 0);
  for (const Beam::Live& live : beam.live()) {
    rows.words.push_back(live.word);
    rows.sentences.push_back(number);
    rows.parents.push_back(sentence.steps > 0 ? std::int32_t(earlier_row + live.parent) : kNoRow);
    for (std::size_t f = 0; f < target_.features().size(); ++f)
      rows.features.push_back(has_features ? beam.features_of(live)[f] : kBegin);
    needs.wanted.push_back(beam.wanted_words(live));
  }
  needs.best_words = std::max(needs.best_words, beam.words_needed());
  needs.wants_alignment = needs.wants_alignment || beam.needs_alignment();
}

std::vector<BeamSearch::Result> BeamSearch::step() {
  SearchRows rows;
  EnsembleScorer::Needs needs;
  for (std::int32_t number = 0; number < std::ssize(sentences_); ++number) {
    Sentence& sentence = sentences_[number];
    if (!sentence.beam || (!sentence.is_running && running_ == batch_size_)) continue;
    if (!sentence.is_running) {
      sentence.is_running = true;
      --waiting_;
      ++running_;
    }
    add_rows(sentence, number, rows, needs);
  }
  const Prediction& prediction = scorer_(rows, needs);

  std::vector<Result> results;
  for (Sentence& sentence : sentences_) {
    if (!sentence.beam || !sentence.is_running) continue;
    Beam& beam = *sentence.beam;
    beam.advance(prediction.slice(sentence.first_row, std::ssize(beam.live())));
    ++sentence.steps;
    if (!beam.live().empty()) continue;
    results.push_back({sentence.id, beam.results()});
    end(sentence);
  }
  return results;
}

}  // namespace onmt
