#include "onmt/translate/word_alignment.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

// For each token, the first word that ends after the token starts. A lone "▁" gets the next word.
std::vector<Index> words_of_tokens(std::span<const TextSpan> tokens,
                                   std::span<const TextSpan> words) {
  std::vector<Index> numbers;
  for (const TextSpan& token : tokens)
    numbers.push_back(
        std::min(std::ranges::upper_bound(words, token.begin, {}, &TextSpan::end) - words.begin(),
                 std::ssize(words) - 1));
  return numbers;
}

// Calls visit(word) for the word `first`, and for each later word that the token overlaps.
template <class Visit>
void for_each_word(const TextSpan& token, Index first, std::span<const TextSpan> words,
                   const Visit& visit) {
  for (Index w = first; w == first || (w < std::ssize(words) && words[w].overlaps(token)); ++w)
    visit(w);
}

// A word is a run of letters and digits, a punctuation mark, or one character of a script that has
// no spaces.
std::vector<TextSpan> words_in(std::string_view text) {
  std::vector<TextSpan> words;
  std::size_t position = 0;
  bool is_open = false;
  for_each_character(text, [&](std::string_view bytes) {
    const bool is_letter = is_word_character(character_at(bytes, 0));
    if (is_open && is_letter)
      words.back().end += bytes.size();
    else if (!is_blank(bytes))
      words.push_back({position, position + bytes.size()});
    is_open = is_letter;
    position += bytes.size();
  });
  return words;
}

}  // namespace

std::string display_word(TextSpan word, std::string_view text, const Sentence& sentence,
                         FunctionRef<TextSpan(std::size_t term)> span_of) {
  for (std::size_t i = 0; i < sentence.terms.size(); ++i)
    if (!sentence.terms[i].original.empty() && span_of(i).overlaps(word))
      return sentence.terms[i].original;
  return std::string(word.of(text));
}

// A token may differ from the text, by case or normalisation. Such a token covers as many
// characters as it has, and the next exact match corrects the position.
std::vector<TextSpan> find_tokens(std::span<const std::string> tokens, std::string_view text,
                                  const Tokenizer& tokenizer) {
  constexpr std::size_t kMaxSkipped = 12;
  std::vector<TextSpan> spans;
  std::size_t position = 0;
  // An imported model's prefix is not in the text, nor is the language tag of a whole passage.
  const std::string_view tag = tokens.empty() ? "" : language_tag_in(tokens[0], tokenizer);
  if (tag.empty())
    for_each_part(tokenizer.parts().imported_rules.prefix, ' ',
                  [&](std::string_view) { spans.emplace_back(); });
  else if (!text.starts_with(tag))
    spans.emplace_back();
  spans.resize(std::min(spans.size(), tokens.size()));
  for (const std::string& token : tokens.subspan(spans.size())) {
    const std::string word = token == kWordMark ? "" : tokenizer.word_in(token);
    position = std::min(text.find_first_not_of(' ', position), text.size());
    const std::size_t begin = position;
    const std::size_t skipped = text.substr(position, word.size() + kMaxSkipped).find(word);
    if (skipped == 0 || (skipped != std::string_view::npos && word.size() > 2)) {
      position += skipped + word.size();
    } else if (tokenizer.has_subwords() && SubwordModel::is_byte(token)) {
      position = std::min(position + 1, text.size());
    } else {
      for_each_character(word, [&](std::string_view) {
        if (position < text.size()) position += first_character(text.substr(position)).size();
      });
    }
    spans.push_back({begin, position});
  }
  return spans;
}

void align_words(const Hypothesis& hypothesis, std::span<const TextSpan> source_tokens,
                 std::span<const TextSpan> target_tokens, const Sentence& sentence,
                 Translation& translation) {
  const auto& sources = translation.source_words = words_in(sentence.text);
  const auto& targets = translation.target_words = words_in(translation.text);
  const Index width = std::ssize(sources);
  translation.weights.assign(targets.size() * width, 1e-9F);
  if (sources.empty() || targets.empty()) return;
  translation.words.resize(targets.size());

  const std::vector<Index> first_sources = words_of_tokens(source_tokens, sources);
  const std::vector<Index> first_targets = words_of_tokens(target_tokens, targets);
  for (std::size_t t = 0; t < target_tokens.size(); ++t)
    for_each_word(target_tokens[t], first_targets[t], targets, [&](Index target) {
      translation.words[target].confidence *= std::exp(hypothesis.log_probs[t]);
      const std::vector<float>& weights = hypothesis.soft_alignment[t];
      for (std::size_t s = 0; s < weights.size(); ++s)
        for_each_word(source_tokens[s], first_sources[s], sources, [&](Index source) {
          // Within a token such as "dog.", the longer word gets more of the weight.
          translation.weights[target * width + source] +=
              weights[s] * float(std::min(sources[source].size(), source_tokens[s].size()) + 1) /
              float(source_tokens[s].size() + 1);
        });
    });

  for (Index target = 0; target < std::ssize(targets); ++target) {
    const std::span row(&translation.weights[target * width], width);
    // A term's words align with the term's source, whatever the attention says.
    for (std::size_t i = 0; i < sentence.terms.size(); ++i)
      for (Index s = 0; s < width && targets[target].overlaps(translation.terms[i]); ++s)
        row[s] = sources[s].overlaps(sentence.terms[i].source) ? row[s] + 1e-3F : 1e-9F;
    const float total = std::accumulate(row.begin(), row.end(), 0.F);
    for (float& weight : row) weight /= total;
    translation.words[target].source = std::ranges::max_element(row) - row.begin();
    translation.words[target].text =
        display_word(targets[target], translation.text, sentence,
                     [&](std::size_t term) { return translation.terms[term]; });
  }
}

}  // namespace onmt
