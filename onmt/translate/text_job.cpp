#include "onmt/translate/text_job.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/function_ref.h"
#include "onmt/documents/characters.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

// A stand-in is shown as what it stands for.
std::string shown(const TextSpan& word, std::string_view text, const Sentence& sentence,
                  FunctionRef<TextSpan(std::size_t term)> place_of) {
  for (std::size_t i = 0; i < sentence.terms.size(); ++i)
    if (!sentence.terms[i].original.empty() && place_of(i).overlaps(word))
      return sentence.terms[i].original;
  return std::string(word.of(text));
}

// Numbers that the model knows as one token on both sides come first. Small ones get spelled out.
std::vector<std::string> stand_ins_for(const Codec& source, const Codec& target) {
  std::vector<std::pair<Index, std::string>> by_cost;
  for (int number = 13; number < 100; ++number) {
    const std::string text = std::to_string(number);
    Index cost = 0;
    for (const Codec* codec : {&source, &target})
      for (const TokenId id : codec->encode(text).ids) cost += codec->is_fallback(id) ? 10 : 1;
    by_cost.emplace_back(cost, text);
  }
  std::ranges::sort(by_cost);
  std::vector<std::string> texts;
  texts.reserve(by_cost.size());
  for (auto& [cost, text] : by_cost) texts.push_back(std::move(text));
  return texts;
}

// One that the model lacks may well be a quotation.
std::string_view known_language_tag(std::string_view text, const Codec& source) {
  const std::string_view tag = language_tag_in(text, source.tokenizer());
  return tag.empty() || source.vocabulary().id(tag) == kUnknown ? "" : tag;
}

std::string_view take_language_tag(std::string_view& text, const Codec& source) {
  const std::size_t start = trimmed(text, {0, text.size()}).begin;
  const std::string_view tag = known_language_tag(text.substr(start), source);
  if (!tag.empty()) text.remove_prefix(trimmed(text, {start + tag.size(), text.size()}).begin);
  return tag;
}

}  // namespace

TextJob::TextJob(std::string_view text, const Codec& source, const Options& options, Index number,
                 std::string prefix, std::optional<EncodedText> encoded)
    : wants_words_(options.wants_words) {
  if (options.passage) {
    if (const Protection& p = options.passage->protect;
        !prefix.empty() && (p.tags || p.placeholders || p.urls))
      throw InputError(
          "A prefix could repeat a protected span. Leave out the prefixes or -protect.");
    std::string tag(take_language_tag(text, source));  // It holds until the next one.
    for (const Sentence& sentence : passage_.emplace(text, *options.passage).sentences()) {
      const std::string_view own_tag = known_language_tag(sentence.text, source);
      if (!own_tag.empty()) tag = own_tag;
      requests_.push_back({source.encode(tag + sentence.text.substr(own_tag.size())), sentence});
    }
  } else {
    requests_.push_back({encoded ? std::move(*encoded) : source.encode(text),
                         {wants_words_ ? source.tokenizer().normalize(text) : ""}});
  }
  Random seeds(options.seed, number);
  for (Request& request : requests_) {
    request.sentence.needs_alignment = request.sentence.needs_alignment || wants_words_;
    request.random = Random(seeds.next());
    request.n_best = options.n_best;
  }
  if (!requests_.empty()) requests_[0].prefix = std::move(prefix);
  missing_ = std::ssize(requests_);
  answers_.resize(missing_);
}

void TextJob::answer(const Request& request, std::vector<Translation> n_best) {
  answers_[&request - requests_.data()] = std::move(n_best);
  --missing_;
}

TextTranslation TextJob::translation(Index rank) const {
  TextTranslation whole;
  std::vector<AlignedText> parts;
  Index source_words = 0;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    const Translation& part = answers_[i][rank];
    parts.push_back(part);
    whole.score += part.score;
    whole.log_prob += part.log_prob;
    whole.tokens += part.tokens;
    whole.is_truncated = whole.is_truncated || part.is_truncated;

    const Index width = std::ssize(part.source_words);
    for (Index w = 0; wants_words_ && width > 0 && w < std::ssize(part.target_words); ++w) {
      const std::span weights(&part.weights[w * width], width);
      whole.words.push_back({shown(part.target_words[w], part.text, requests_[i].sentence,
                                   [&](std::size_t term) { return part.terms[term]; }),
                             part.confidences[w],
                             source_words + (std::ranges::max_element(weights) - weights.begin())});
    }
    source_words += width;
  }
  whole.text = passage_ ? passage_->join(parts) : parts[0].text;
  return whole;
}

std::vector<std::string> TextJob::source_words() const {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    const Sentence& sentence = requests_[i].sentence;
    for (const TextSpan& word : answers_[i][0].source_words)
      words.push_back(shown(word, sentence.text, sentence,
                            [&](std::size_t term) { return sentence.terms[term].source; }));
  }
  return words;
}

PassageOptions fitted_to(const Codec& source, const Codec& target, Index max_tokens,
                         PassageOptions options) {
  if (source.form().frame_size > 0 || source.tokenizer().parts().given_features > 0 ||
      target.tokenizer().parts().given_features > 0)
    throw InputError(
        "Glossaries, protected spans and documents need a model of plain text, and this one takes "
        "vectors or word features. Give it a sentence a line, without those options.");
  if (options.protect.placeholders || options.protect.urls || options.protect.tags)
    options.stand_ins = stand_ins_for(source, target);
  if (options.language.empty() && source.language() != kMultipleLanguages)
    options.language = source.language();
  const Tokenizer::ImportedRules& imported_rules = source.tokenizer().parts().imported_rules;
  if (imported_rules.reads_language_tag || !imported_rules.tags.empty())
    --max_tokens;  // Room for the tag.
  options.fits = [source, max_tokens](std::string_view text) {
    return std::ssize(text) < max_tokens || std::ssize(source.encode(text).ids) <= max_tokens;
  };
  return options;
}

}  // namespace onmt
