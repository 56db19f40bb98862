#include "onmt/search/model_scorer.h"

#include <algorithm>

namespace onmt {
namespace {

// Such products round far more than keeping keys and values in bf16 does.
bool is_rounded_on_cpu(const Backend& backend, const TargetNetwork& network) {
  return backend.traits().shares_host_memory && (backend.mode().precision == Precision::bf16 ||
                                                 network.generators()[0].weight().is_int8());
}

}  // namespace

ModelScorer::ModelScorer(Backend& backend, const TargetNetwork& network,
                         const TranslationModel* encoder, const Shortlist* shortlist, float weight,
                         Index beam_size)
    : network_(network),
      encoder_(encoder),
      shortlist_(shortlist),
      weight_(weight),
      finds_unique_rows_(beam_size > 1 && backend.traits().has_cheap_launches &&
                         network.decoder().uses_unique_rows()),
      state_(network.decoder().empty_state(is_rounded_on_cpu(backend, network))),
      sentence_storage_{Context(backend, Context::Mode::inference),
                        Context(backend, Context::Mode::inference)},
      steps_{Context(backend, Context::Mode::inference),
             Context(backend, Context::Mode::inference)} {}

void ModelScorer::admit(std::span<const std::int32_t> kept, std::span<const TokenPair> added,
                        std::span<const std::vector<TokenId>> sentence_words) {
  Context& scratch = steps_[steps_taken_ % 2];  // The next step's context is unused so far.
  scratch.reset();
  if (shortlist_ != nullptr) select_words(scratch, kept, sentence_words);
  if (encoder_ == nullptr) return;
  Context& storage = sentence_storage_[admissions_++ % 2];
  storage.reset();
  state_.admit(storage, kept, encoder_->encode(scratch, encoder_->source().prepare(scratch, added)),
               std::ssize(added));
}

void ModelScorer::select_words(Context& ctx, std::span<const std::int32_t> kept,
                               std::span<const std::vector<TokenId>> sentence_words) {
  const Generator& generator = network_.generators()[0];
  if (frequent_words_.size() == 0) frequent_words_.select(ctx, generator, shortlist_->frequent());
  sentence_words_.resize(std::max(sentence_words_.size(), kept.size() + sentence_words.size()));
  for (Index i = 0; i < std::ssize(kept); ++i)
    if (kept[i] != i) std::swap(sentence_words_[i], sentence_words_[kept[i]]);
  for (std::size_t i = 0; i < sentence_words.size(); ++i)
    sentence_words_[kept.size() + i].select(ctx, generator, sentence_words[i]);
}

Context& ModelScorer::step(const SearchRows& rows, StepOptions options) {
  Context& ctx = steps_[steps_taken_++ % 2];
  ctx.reset();
  state_.reorder(ctx, rows.parents, rows.sentences);
  if (finds_unique_rows_) {
    options.same_parent = UniqueRows::by_key(ctx, rows.parents);
    if (rows.features.empty()) options.same_word = UniqueRows::by_key(ctx, rows.words);
  }
  decoded_ = network_.step(ctx, rows.words, rows.sentences,
                           encoder_ != nullptr ? rows.features : std::span<const TokenId>(), state_,
                           options);
  return ctx;
}

Floats ModelScorer::logits(Context& ctx, const SearchRows& rows) const {
  if (shortlist_ == nullptr) return network_.generators()[0].search_logits(ctx, decoded_.output);
  constexpr float kPadding = -1e30F;  // It adds exactly nothing to a softmax.
  Backend& backend = ctx.backend();
  Index widest = 0;
  for (const Index sentence : rows.sentences)
    widest = std::max(widest, sentence_words_[sentence].size());

  const Floats logits = ctx.scratch(rows.size(), round_up(frequent_words_.size() + widest, 16));
  const Floats own = logits.columns(frequent_words_.size(), logits.cols - frequent_words_.size());
  const Floats padding = ctx.upload_row(std::vector(own.cols, kPadding));
  if (own.cols > 0)
    backend.move_rows({.from = {padding.data, own.rows, own.cols, /*stride=*/0}, .to = own});
  frequent_words_.logits(backend, decoded_.output.value, logits);
  for (Index first = 0, end = 0; first < rows.size(); first = end) {
    while (end < rows.size() && rows.sentences[end] == rows.sentences[first]) ++end;
    sentence_words_[rows.sentences[first]].logits(
        backend, decoded_.output.value.slice(first, end - first), own.slice(first, end - first));
  }
  return logits;
}

}  // namespace onmt
