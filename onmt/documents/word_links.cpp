#include "onmt/documents/word_links.h"

#include <algorithm>
#include <map>
#include <span>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// Those of sorted spans that overlap `span`.
std::span<const TextSpan> overlapping(std::span<const TextSpan> spans, TextSpan span) {
  return {
      std::ranges::upper_bound(spans, span.begin, {}, &TextSpan::end),
      std::ranges::lower_bound(spans, std::max(span.end, span.begin + 1), {}, &TextSpan::begin)};
}

using Spellings = std::map<std::string, std::vector<std::size_t>>;

Spellings spellings_of(std::string_view text, const std::vector<TextSpan>& words) {
  Spellings spellings;
  for (std::size_t i = 0; i < words.size(); ++i)
    spellings[to_lower(words[i].of(text))].push_back(i);
  return spellings;
}

// For each target word, the source word that it is a copy of, or nothing.
std::vector<TextSpan> unique_rows_of(const Sentence& source, const AlignedText& target) {
  const Spellings in_source = spellings_of(source.text, target.source_words);
  std::vector<TextSpan> unique_rows(target.target_words.size());
  for (const auto& [spelling, places] : spellings_of(target.text, target.target_words)) {
    const auto found = in_source.find(spelling);
    if (found == in_source.end() || found->second.size() < places.size()) continue;
    for (std::size_t k = 0; k < places.size(); ++k) {
      const float* row = &target.weights[places[k] * target.source_words.size()];
      std::size_t best = found->second[k];
      for (const std::size_t s : found->second)
        if (row[s] > row[best] + 0.1F) best = s;
      // Short words, such as "an" and "die", are alike by chance.
      const bool may_be_chance = spelling.size() < 4 && has_letter(spelling) &&
                                 spelling == target.target_words[places[k]].of(target.text);
      if (!may_be_chance || row[best] > 0.1F) unique_rows[places[k]] = target.source_words[best];
    }
  }
  return unique_rows;
}

bool is_punctuation_mark(std::string_view word) {
  return !has_letter(word) && !is_word_character(character_at(word, 0));
}

// Attention rests on punctuation, above all the last, when it has nowhere to go.
std::vector<float> running_totals(const float* row, const std::vector<bool>& is_mark,
                                  bool is_for_mark) {
  std::vector<float> totals = {0};
  for (std::size_t s = 0; s < is_mark.size(); ++s)
    totals.push_back(totals.back() + row[s] * (is_mark[s] == is_for_mark ? 1 : 0.05F));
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

  std::vector<bool> is_mark;
  is_mark.reserve(source_words_.size());
  for (const TextSpan word : source_words_)
    is_mark.push_back(is_punctuation_mark(word.of(source.text)));
  const std::vector<TextSpan> unique_rows = unique_rows_of(source, target);
  for (std::size_t t = 0; t < unique_rows.size(); ++t) {
    const TextSpan span = target.target_words[t];
    if (span.size() == 0 || !overlapping(taken, span).empty()) continue;
    if (unique_rows[t].size() == 0)
      words_.push_back({span,
                        {},
                        running_totals(target.weights.data() + t * is_mark.size(), is_mark,
                                       is_punctuation_mark(span.of(target.text)))});
    else if (unique_rows[t].of(source.text) == span.of(target.text))
      add_copy(span, unique_rows[t], cuts);
    else
      words_.push_back({span, unique_rows[t]});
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
