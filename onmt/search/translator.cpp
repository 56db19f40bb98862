#include "onmt/search/translator.h"

#include <algorithm>

namespace onmt {
namespace {

// Indices of the sources that are not empty, in batches, longest first so that memory peaks early.
std::vector<std::vector<Index>> batches_of(std::span<const EncodedText> sources, Index batch_size) {
  // Very long lines get smaller batches, which bounds the memory.
  constexpr Index kTokensPerSlot = 200;
  const auto length_of = [&](Index i) { return std::ssize(sources[i].ids); };
  std::vector<Index> order;
  for (Index i = 0; i < std::ssize(sources); ++i)
    if (length_of(i) > 0) order.push_back(i);
  std::ranges::stable_sort(order, std::greater(), length_of);

  std::vector<std::vector<Index>> batches;
  const auto is_full = [&](const std::vector<Index>& batch) {
    return std::ssize(batch) * std::max(length_of(batch[0]), kTokensPerSlot) >=
           batch_size * kTokensPerSlot;
  };
  for (const Index i : order) {
    if (batches.empty() || is_full(batches.back())) batches.emplace_back();
    batches.back().push_back(i);
  }
  return batches;
}

}  // namespace

Translator::Translator(const TranslationModel& model, const DecodingOptions& options,
                       Index batch_size)
    : model_(model),
      n_best_(options.n_best),
      batch_size_(batch_size),
      search_(model, options),
      scoring_(model.backend(), Context::Mode::inference) {}

std::vector<std::vector<Translation>> Translator::translate(std::span<const EncodedText> sources) {
  std::vector translations(sources.size(), std::vector<Translation>(n_best_));
  for (const std::vector<Index>& batch : batches_of(sources, batch_size_)) {
    std::vector<Sentence> sentences(batch.size());
    std::ranges::transform(batch, sentences.begin(),
                           [&](Index i) { return Sentence{sources[i].ids}; });
    const std::vector<std::vector<Hypothesis>> found = search_(sentences);

    // A tiny vocabulary or length limit may not allow n_best hypotheses. The last one repeats.
    for (Index b = 0; b < std::ssize(batch); ++b)
      for (Index rank = 0; rank < n_best_; ++rank)
        translations[batch[b]][rank] =
            spell_out(found[b][std::min(rank, std::ssize(found[b]) - 1)], sources[batch[b]]);
  }
  return translations;
}

std::vector<std::optional<PairScore>> Translator::score(std::span<const EncodedText> sources,
                                                        std::span<const EncodedText> targets) {
  std::vector<std::optional<PairScore>> scores(sources.size());
  for (const std::vector<Index>& batch : batches_of(sources, batch_size_)) {
    std::vector<TokenPair> pairs(batch.size());
    std::ranges::transform(batch, pairs.begin(),
                           [&](Index i) { return TokenPair{sources[i].ids, targets[i].ids}; });
    const std::vector<PairScore> found = score_pairs(scoring_, model_, pairs);
    for (Index b = 0; b < std::ssize(batch); ++b) scores[batch[b]] = found[b];
  }
  return scores;
}

Translation Translator::spell_out(const Hypothesis& hypothesis, const EncodedText& source) const {
  const Codec& codec = model_.target_codec();
  std::vector<std::string> tokens;
  for (Index t = 0; t < std::ssize(hypothesis.words); ++t) {
    const TokenId word = hypothesis.words[t];
    if (word == kUnknown && !hypothesis.alignments.empty())
      tokens.push_back(source.tokens[hypothesis.alignments[t]]);
    else
      tokens.emplace_back(codec.vocabulary().token(word));
  }
  return {codec.decode(tokens), hypothesis.score, hypothesis.log_prob, std::ssize(tokens),
          hypothesis.is_truncated};
}

}  // namespace onmt
