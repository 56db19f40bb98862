#include "onmt/documents/word_links.h"

#include <algorithm>
#include <map>
#include <span>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// The part of the sorted `spans` that overlaps `span`.
std::span<const TextSpan> overlapping(std::span<const TextSpan> spans, TextSpan span) {
  return {
      std::ranges::upper_bound(spans, span.begin, {}, &TextSpan::end),
      std::ranges::lower_bound(spans, std::max(span.end, span.begin + 1), {}, &TextSpan::begin)};
}

using WordIndex = std::map<std::string, std::vector<std::size_t>>;

WordIndex index_words(std::string_view text, const std::vector<TextSpan>& words) {
  WordIndex index;
  for (std::size_t i = 0; i < words.size(); ++i) index[to_lower(words[i].of(text))].push_back(i);
  return index;
}

// For each target word, the source word that it is a copy of, or nothing.
std::vector<TextSpan> copied_words(const Sentence& source, const AlignedText& target) {
  const WordIndex in_source = index_words(source.text, target.source_words);
  std::vector<TextSpan> originals(target.target_words.size());
  for (const auto& [form, places] : index_words(target.text, target.target_words)) {
    const auto found = in_source.find(form);
    if (found == in_source.end() || found->second.size() < places.size()) continue;
    for (std::size_t k = 0; k < places.size(); ++k) {
      const float* row = &target.weights[places[k] * target.source_words.size()];
      std::size_t best = found->second[k];
      for (const std::size_t s : found->second)
        if (row[s] > row[best] + 0.1F) best = s;
      // Short words, such as "an" and "die", are alike by chance.
      const bool may_be_chance = form.size() < 4 && has_letter(form) &&
                                 form == target.target_words[places[k]].of(target.text);
      if (!may_be_chance || row[best] > 0.1F) originals[places[k]] = target.source_words[best];
    }
  }
  return originals;
}

bool is_punctuation_mark(std::string_view word) {
  return !has_letter(word) && !is_word_character(character_at(word, 0));
}

// Cumulative weights over the source words. Idle attention rests on punctuation, so links between
// punctuation and words are damped.
std::vector<float> running_totals(const float* row, const std::vector<bool>& is_punctuation,
                                  bool for_punctuation) {
  std::vector<float> totals = {0};
  for (std::size_t s = 0; s < is_punctuation.size(); ++s)
    totals.push_back(totals.back() + row[s] * (is_punctuation[s] == for_punctuation ? 1 : 0.05F));
  const float sum = totals.back();
  for (float& total : totals) total = sum > 0 ? total / sum : 0;
  return totals;
}

}  // namespace

WordLinks::WordLinks(const Sentence& source, const AlignedText& target,
                     const std::vector<std::size_t>& cuts, const std::vector<TextSpan>& ignored)
    : source_words_(target.source_words) {
  require(target.weights.size() == target.target_words.size() * source_words_.size(),
          "an alignment has the wrong number of weights");
  std::vector<TextSpan> taken = ignored;
  for (std::size_t i = 0; i < source.terms.size(); ++i) {
    words_.push_back({target.terms[i], source.terms[i].source});
    taken.push_back(target.terms[i]);
  }
  std::ranges::sort(taken, {}, &TextSpan::begin);

  std::vector<bool> is_punctuation;
  is_punctuation.reserve(source_words_.size());
  for (const TextSpan word : source_words_)
    is_punctuation.push_back(is_punctuation_mark(word.of(source.text)));
  const std::vector<TextSpan> originals = copied_words(source, target);
  for (std::size_t t = 0; t < originals.size(); ++t) {
    const TextSpan span = target.target_words[t];
    if (span.size() == 0 || !overlapping(taken, span).empty()) continue;
    if (originals[t].size() == 0)
      words_.push_back({span,
                        {},
                        running_totals(target.weights.data() + t * is_punctuation.size(),
                                       is_punctuation, is_punctuation_mark(span.of(target.text)))});
    else if (originals[t].of(source.text) == span.of(target.text))
      add_copy(span, originals[t], cuts);
    else
      words_.push_back({span, originals[t]});
  }
  std::ranges::sort(words_, {}, [](const Word& word) { return word.span.begin; });
}

void WordLinks::add_copy(TextSpan span, TextSpan origin, const std::vector<std::size_t>& cuts) {
  while (origin.size() > 0) {
    const auto cut = std::ranges::upper_bound(cuts, origin.begin);
    const std::size_t size =
        cut == cuts.end() ? origin.size() : std::min(origin.size(), *cut - origin.begin);
    words_.push_back({{span.begin, span.begin + size}, {origin.begin, origin.begin + size}});
    span.begin += size;
    origin.begin += size;
  }
}

float WordLinks::share(std::size_t t, TextSpan source) const {
  const Word& word = words_[t];
  if (source.size() == 0) return 0;
  if (word.totals.empty()) return word.origin.overlaps(source) ? 1 : 0;
  const std::span<const TextSpan> inside = overlapping(source_words_, source);
  const std::size_t first = inside.data() - source_words_.data();
  return word.totals[first + inside.size()] - word.totals[first];
}

}  // namespace onmt
