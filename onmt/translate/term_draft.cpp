#include "onmt/translate/term_draft.h"

#include <algorithm>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/text/letter_case.h"

namespace onmt {
namespace {

bool is_from_glossary(const Term& term) { return term.original.empty(); }

// The first place where the text has the term, apart from the `taken` spans.
std::optional<TextSpan> free_place_of(std::string_view term, std::string_view text,
                                      const std::vector<TextSpan>& taken) {
  for (std::size_t at = text.find(term); at < text.size(); at = text.find(term, at + 1)) {
    const TextSpan span{at, at + term.size()};
    if (stands_as_term(text, span) &&
        std::ranges::none_of(taken, [&](TextSpan other) { return other.overlaps(span); }))
      return span;
  }
  return std::nullopt;
}

std::vector<TokenId> in_both_cases(TokenId word, const Codec& codec) {
  const std::string token(codec.vocabulary().token(word)),
      letters = codec.tokenizer().word_in(token);
  std::vector<TokenId> forms = {word};
  for (const Casing casing : {Casing::lower, Casing::capitalized})
    if (const TokenId id =
            codec.vocabulary().id(replaced(token, letters, with_casing(lowered(letters), casing)));
        id != kUnknown)
      forms.push_back(id);
  return forms;
}

}  // namespace

bool TermDraft::is_needed(const Segment& segment) {
  return segment.is_checked && std::ranges::any_of(segment.sentence.terms, is_from_glossary);
}

TermDraft::TermDraft(const Segment& segment, const Model& model, const DecodingOptions& options)
    : segment_(segment),
      model_(model),
      options_(options),
      searched_(segment),
      rivals_(segment.sentence.terms.size()) {
  std::erase_if(searched_.sentence.terms, is_from_glossary);
  searched_.sentence.needs_alignment = true;
  codec_.emplace(searched_, model, options);
}

SearchQuery TermDraft::query(Index id) const {
  SearchQuery query = codec_->query(id);
  if (!missing_.empty()) query.constraints.max_length = 2 * std::ssize(searched_.source.ids) + 2;
  return query;
}

bool TermDraft::take(const std::vector<Hypothesis>& hypotheses) {
  if (missing_.empty())
    take_drafts(hypotheses);
  else
    choose_rivals(hypotheses[0]);
  for (; !missing_.empty(); missing_.pop_front()) {
    const Sentence& sentence = segment_.sentence;
    searched_ = {.source = segment_.direction->source.encode(
                     sentence.terms[missing_[0].index].source.of(sentence.text)),
                 .direction = segment_.direction,
                 .n_best = 1};
    if (searched_.source.ids.empty()) continue;
    codec_.emplace(searched_, model_, options_);
    return true;
  }
  return false;
}

void TermDraft::take_drafts(const std::vector<Hypothesis>& hypotheses) {
  const std::vector<Term>& terms = segment_.sentence.terms;
  bool has_all = true;
  for (const Hypothesis& hypothesis : hypotheses) {
    Translation& draft = translations_.emplace_back(codec_->decode(hypothesis));
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (!is_from_glossary(terms[i])) continue;
      const std::optional<TextSpan> place = free_place_of(terms[i].target, draft.text, draft.terms);
      draft.terms.insert(draft.terms.begin() + Index(i), place.value_or(TextSpan{}));
      has_all = has_all && place;
      if (!place && translations_.size() == 1)
        missing_.push_back({i, codec_->attention_by_word(terms[i].source, hypothesis)});
    }
  }
  if (!has_all) translations_.clear();
}

// Attention alone often points at a neighbour, and a lone word's translation may be babble.
void TermDraft::choose_rivals(const Hypothesis& alone) {
  // A vocabulary lists frequent tokens first, and its first few are articles and their like.
  constexpr TokenId kFunctionWords = 30;
  constexpr float kMinWeight = 0.1F, kLexicalWeight = 0.5F;
  std::vector<std::pair<float, TokenId>> by_weight;
  for (const auto& [word, attention] : missing_[0].attention) {
    const bool is_lexical = std::ranges::count(alone.words, word) > 0;
    const float weight =
        (attention + (is_lexical ? kLexicalWeight : 0)) / (word < kFunctionWords ? 3.F : 1.F);
    if (weight > kMinWeight) by_weight.emplace_back(weight, word);
  }
  std::ranges::sort(by_weight, std::greater());

  // A source of several words may have as many in the draft, if the evidence for each is strong.
  const Sentence& sentence = segment_.sentence;
  const Index source_words =
      1 + std::ranges::count(sentence.terms[missing_[0].index].source.of(sentence.text), ' ');
  for (Index i = 0; i < std::min(source_words, std::ssize(by_weight)); ++i)
    if (i == 0 || by_weight[i].first > kLexicalWeight)
      std::ranges::copy(in_both_cases(by_weight[i].second, model_.target_codec()),
                        std::back_inserter(rivals_[missing_[0].index]));
  missing_.pop_front();
}

}  // namespace onmt
