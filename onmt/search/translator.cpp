#include "onmt/search/translator.h"

#include <fmt/format.h>

#include <algorithm>

#include "onmt/search/input_reader.h"
#include "onmt/text/features.h"
#include "onmt/text/unicode.h"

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
                       Index batch_size, const LanguageModel* fused)
    : model_(model),
      options_(options),
      batch_size_(batch_size),
      search_(model, options, fused),
      scoring_(model.backend(), Context::Mode::inference) {}

std::vector<std::vector<Translation>> Translator::translate(std::span<const EncodedText> sources) {
  std::vector translations(sources.size(), std::vector<Translation>(options_.n_best));
  for (const std::vector<Index>& batch : batches_of(sources, batch_size_)) {
    std::vector<TokenPair> sentences(batch.size());
    std::ranges::transform(batch, sentences.begin(),
                           [&](Index i) { return as_pair(sources[i], {}); });
    const std::vector<std::vector<Hypothesis>> found = search_(sentences);

    // A tiny vocabulary or length limit may not allow n_best hypotheses. The last one repeats.
    for (Index b = 0; b < std::ssize(batch); ++b)
      for (Index rank = 0; rank < options_.n_best; ++rank)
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
                           [&](Index i) { return as_pair(sources[i], targets[i]); });
    const std::vector<PairScore> found = score_pairs(scoring_, model_, pairs);
    for (Index b = 0; b < std::ssize(batch); ++b) scores[batch[b]] = found[b];
  }
  return scores;
}

std::string Translator::replacement_for(const std::string& source_token) const {
  // The table lists words, so the token's joiners stay around the entry.
  const std::string word = model_.source_codec().tokenizer().word_in(source_token);
  if (options_.phrase_table)
    if (const auto entry = options_.phrase_table->find(word); entry != options_.phrase_table->end())
      return replaced(source_token, word, entry->second);
  return options_.replace_unk_tagged ? fmt::format("｟unk:{}｠", word) : source_token;
}

Translation Translator::spell_out(const Hypothesis& hypothesis, const EncodedText& source) const {
  const Codec& codec = model_.target_codec();
  std::vector<std::string> tokens;
  for (Index t = 0; t < std::ssize(hypothesis.words); ++t) {
    const TokenId word = hypothesis.words[t];
    std::string& token = tokens.emplace_back(codec.vocabulary().token(word));
    if (word == kUnknown && !hypothesis.alignments.empty())
      token = replacement_for(source.tokens[hypothesis.alignments[t]]);
    // The last word of a translation that was cut off has no later step.
    const Index step =
        std::min(t + (codec.features_lag() ? 1 : 0), std::ssize(hypothesis.features) - 1);
    for (std::size_t f = 0; f < codec.features().size(); ++f)
      token.append(kFeatureSeparator)
          .append(codec.features()[f].token(hypothesis.features[step][f]));
  }

  Translation translation{codec.decode(tokens), hypothesis.score, hypothesis.log_prob,
                          std::ssize(tokens), hypothesis.is_truncated};
  if (!options_.keeps_attention) return translation;
  translation.attention =
      fmt::format("{} ||| {:.4f} ||| {} ||| {} {}\n", fmt::join(tokens, " "), hypothesis.score,
                  fmt::join(std::span(source.tokens).first(source.ids.size()), " "),
                  source.ids.size(), tokens.size());
  for (std::size_t t = 0; t < tokens.size(); ++t)
    translation.attention += fmt::format("{:.6f}\n", fmt::join(hypothesis.attention[t], " "));
  return translation;
}

}  // namespace onmt
