#include "onmt/translate/segment_codec.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "onmt/base/unicode.h"
#include "onmt/data/as_pair.h"
#include "onmt/documents/characters.h"
#include "onmt/text/features.h"
#include "onmt/translate/capitals.h"
#include "onmt/translate/numbers.h"
#include "onmt/translate/word_alignment.h"

namespace onmt {
namespace {

bool would_be_one_word(const Codec& codec, TokenId left, TokenId right) {
  const std::array tokens = {std::string(codec.vocabulary().token(left)),
                             std::string(codec.vocabulary().token(right))};
  const std::size_t boundary = codec.decode(std::span(tokens).first(1)).size();
  const std::string both = codec.decode(tokens);
  return boundary < both.size() && is_inside_word(both, boundary);
}

// Whether a word may be cut after this token, as "Restaurant|handel" may, and "Aus|schuss" may not.
bool is_part_of_compound(const Codec& codec, TokenId token) {
  constexpr std::size_t kShortestPart = 5;
  return codec.tokenizer().word_in(codec.vocabulary().token(token)).size() >= kShortestPart;
}

std::string without_terms(const Sentence& sentence) {
  std::string rest = sentence.text;
  for (const Term& term : sentence.terms)
    rest.replace(term.source.begin, term.source.size(), term.source.size(), ' ');
  return replaced(rest, " ", "");
}

double fluency_of(const Hypothesis& hypothesis) {
  std::vector<float> log_probs = hypothesis.log_probs;
  Index count = std::ssize(log_probs);
  for (const TermPlace& place : hypothesis.terms) {
    if (!place.is_forced) continue;
    std::fill_n(log_probs.begin() + place.first, place.size, 0);
    count -= place.size;
  }
  return std::accumulate(log_probs.begin(), log_probs.end(), 0.0) /
         double(std::max<Index>(count, 1));
}

}  // namespace

SegmentCodec::SegmentCodec(const Segment& segment, const Model& model,
                           const DecodingOptions& options)
    : segment_(segment),
      source_(segment.direction ? segment.direction->source : model.source_codec()),
      target_(model.target_codec()),
      options_(options) {
  const Prompt prompt = segment.direction ? segment.direction->prompt : Prompt{};
  prompt.wrap_source(segment.source.ids, source_ids_);
  first_source_ =
      Index(source_ids_.size() - segment.source.ids.size() - prompt.after_source.size());
  before_target_ = prompt.before_target;
  if (!segment.prefix.empty()) prefix_ = target_.encode(segment.prefix);
  for (const Term& term : segment.sentence.terms) terms_.push_back(encode_term(term.target));
  if (!terms_.empty() || segment.sentence.needs_alignment)
    source_tokens_ = find_tokens(segment.source.tokens, segment.sentence.text, source_.tokenizer());
}

EncodedText SegmentCodec::encode_term(const std::string& text) const {
  EncodedText term = target_.encode(" " + text);  // Only byte-level BPE keeps the space.
  if (term.ids.empty()) return {{kUnknown}, {std::string(kSpecialTokens[kUnknown])}};
  // In Chinese and Japanese, a term inside a sentence does not start with SentencePiece's "▁".
  if (!is_cjk(character_at(text, 0)) || !term.tokens[0].starts_with(kWordMark)) return term;
  std::string rest = term.tokens[0].substr(kWordMark.size());
  if (rest.empty() && term.ids.size() > 1) {
    term.ids.erase(term.ids.begin());
    term.tokens.erase(term.tokens.begin());
  } else if (const TokenId id = target_.vocabulary().id(rest); id != kUnknown) {
    term.ids[0] = id;
    term.tokens[0] = std::move(rest);
  }
  return term;
}

SearchQuery SegmentCodec::query(Index id) const {
  Constraints constraints{.prefix = before_target_, .prompt_tokens = std::ssize(before_target_)};
  constraints.prefix.insert(constraints.prefix.end(), prefix_.ids.begin(), prefix_.ids.end());
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const TextSpan& source = segment_.sentence.terms[i].source;
    const auto first = std::ranges::upper_bound(source_tokens_, source.begin, {}, &TextSpan::end);
    const auto end = std::ranges::lower_bound(source_tokens_, source.end, {}, &TextSpan::begin);
    constraints.terms.push_back({terms_[i].ids, first_source_ + (first - source_tokens_.begin()),
                                 first_source_ + (end - source_tokens_.begin()),
                                 is_digit(character_at(segment_.sentence.terms[i].target, 0))});
  }
  if (!terms_.empty() && target_.tokenizer().splits_words())
    constraints.joins_word = [&codec = target_](TokenId left, TokenId right) {
      return would_be_one_word(codec, left, right);
    };
  if (!terms_.empty())
    constraints.kind_of = [&codec = target_](TokenId id) {
      const std::string_view token = codec.vocabulary().token(id);
      return has_letter(token)
                 ? is_part_of_compound(codec, id) ? TokenKind::stem : TokenKind::letters
             : has_digit(token) ? TokenKind::digits
                                : TokenKind::other;
    };
  if (!terms_.empty()) {
    const std::string rest = without_terms(segment_.sentence);
    constraints.has_only_required_numbers = has_digit(segment_.sentence.text) && !has_digit(rest);
    // A sentence of terms alone leaves the model nothing to add.
    if (!has_letter(rest) && !has_digit(rest) && segment_.prefix.empty())
      constraints.max_length = constraints.term_tokens() + std::ssize(rest);
  }
  TokenPair sentence = as_pair(segment_.source, {});
  sentence.source = source_ids_;
  return {std::move(constraints),
          segment_.sentence.needs_alignment,
          segment_.random,
          segment_.n_best,
          sentence,
          id};
}

// Removes the steps that wrote the prompt, and the attention on the prompt.
void SegmentCodec::remove_prompt(Hypothesis& hypothesis) const {
  const Index steps = std::ssize(before_target_), tokens = std::ssize(segment_.source.ids);
  const auto remove_steps = [&](auto&... lists) {
    (lists.erase(lists.begin(), lists.begin() + std::min(steps, std::ssize(lists))), ...);
  };
  remove_steps(hypothesis.words, hypothesis.alignments, hypothesis.log_probs, hypothesis.features,
               hypothesis.attention, hypothesis.soft_alignment);
  for (TermPlace& place : hypothesis.terms) place.first -= steps;
  for (Index& source : hypothesis.alignments)
    source = std::clamp<Index>(source - first_source_, 0, tokens - 1);
  for (auto* rows : {&hypothesis.attention, &hypothesis.soft_alignment})
    for (std::vector<float>& row : *rows)
      if (std::ssize(row) > tokens)
        row = {row.begin() + first_source_, row.begin() + first_source_ + tokens};
}

std::map<TokenId, float> SegmentCodec::attention_by_word(TextSpan source,
                                                         Hypothesis hypothesis) const {
  remove_prompt(hypothesis);
  const std::vector<TokenId>& words = hypothesis.words;
  std::map<TokenId, float> weights;
  for (std::size_t t = 0, first = 0; t < words.size(); ++t) {
    const std::string_view token = target_.vocabulary().token(words[t]);
    if (t > 0 &&
        ((is_part_of_compound(target_, words[t - 1]) && is_part_of_compound(target_, words[t])) ||
         !would_be_one_word(target_, words[t - 1], words[t])))
      first = t;
    if (!has_letter(token)) continue;
    float weight = 0;
    for (std::size_t s = 0; s < hypothesis.soft_alignment[t].size(); ++s)
      if (source_tokens_[s].overlaps(source)) weight += hypothesis.soft_alignment[t][s];
    weights[words[first]] = std::max(weights[words[first]], weight);
  }
  return weights;
}

std::string SegmentCodec::replacement_for(const std::string& source_token) const {
  // The table lists words, so the token's joiners stay around the entry.
  const std::string word = source_.tokenizer().word_in(source_token);
  if (options_.phrase_table)
    if (const auto entry = options_.phrase_table->find(word); entry != options_.phrase_table->end())
      return replaced(source_token, word, entry->second);
  return options_.replace_unk_tagged ? fmt::format("｟unk:{}｠", word) : source_token;
}

std::vector<std::string> SegmentCodec::tokens_of(const Hypothesis& hypothesis) const {
  std::vector<std::string> tokens;
  for (std::size_t t = 0; t < hypothesis.words.size(); ++t) {
    const TokenId word = hypothesis.words[t];
    tokens.emplace_back(word == kUnknown && !hypothesis.alignments.empty()
                            ? replacement_for(segment_.source.tokens[hypothesis.alignments[t]])
                            : std::string(target_.vocabulary().token(word)));
  }
  for (std::size_t t = 1; segment_.is_checked && t + 1 < tokens.size(); ++t) {
    if (tokens[t] != kSpecialTokens[kUnknown] || tokens[t - 1] != kWordMark) continue;
    std::string rest;
    for (std::size_t next = t + 1; next < tokens.size() && is_letter(character_at(tokens[next], 0));
         ++next)
      rest += tokens[next];
    if (std::string capital = unwritable_capital_before(rest, target_); !capital.empty())
      tokens[t] = std::move(capital);
  }
  // The prefix and forced terms keep their own tokens, even those that the vocabulary lacks.
  std::ranges::copy(prefix_.tokens, tokens.begin());
  for (std::size_t i = 0; i < terms_.size(); ++i)
    if (const TermPlace& place = hypothesis.terms[i]; place.is_forced)
      std::ranges::copy(terms_[i].tokens, tokens.begin() + place.first);

  const Index count = std::ssize(target_.features());
  for (Index t = 0; t < std::ssize(tokens); ++t) {
    // Features may lag one step behind words. A truncated translation lacks that last step.
    const Index step =
        std::min(t + (target_.features_lag() ? 1 : 0), std::ssize(hypothesis.features) - 1);
    for (Index f = 0; f < count; ++f) {
      const TokenId value = t < std::ssize(prefix_.ids) ? prefix_.features[t * count + f]
                                                        : hypothesis.features[step][f];
      tokens[t].append(kFeatureSeparator).append(target_.features()[f].token(value));
    }
  }
  return tokens;
}

// The byte span of each token in the decoded text, which has `length` bytes.
std::vector<TextSpan> SegmentCodec::places_of(std::span<const std::string> tokens,
                                              std::size_t length) const {
  std::vector<TextSpan> places(tokens.size());
  for (std::size_t t = tokens.size(); t-- > 0; length = places[t].begin)
    places[t] = {std::min(target_.decode(tokens.first(t)).size(), length), length};
  return places;
}

// Writes each term's exact text over its tokens, which the tokenizer may have normalised, and
// shifts the spans of the later tokens.
void SegmentCodec::place_terms(const Hypothesis& hypothesis, std::vector<TextSpan>& places,
                               Translation& translation) const {
  std::vector<std::size_t> order(terms_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return hypothesis.terms[i].first; });
  translation.terms.resize(terms_.size());
  for (std::size_t k = 0; k < order.size(); ++k) {
    const std::size_t i = order[k];
    const std::size_t first = hypothesis.terms[i].first, end = first + hypothesis.terms[i].size;
    TextSpan place{places[first].begin, places[end - 1].end};
    if (place.of(translation.text).starts_with(' ')) ++place.begin;
    std::string& text = translation.text;
    const std::size_t limit =
        k + 1 == order.size() ? text.size() : places[hypothesis.terms[order[k + 1]].first].begin;
    // The model's last token may bring punctuation along, and its number may go on.
    while (!hypothesis.terms[i].is_forced && place.size() > 1 &&
           std::ispunct(std::uint8_t(text[place.end - 1])) != 0)
      --place.end;
    place.end = end_of_number(std::string_view(text).substr(0, limit), place.end);
    const std::size_t old_size = text.size();
    const std::string& term = segment_.sentence.terms[i].target;
    TextSpan& written = translation.terms[i] = {place.begin, place.begin + term.size()};
    if (segment_.is_checked && place.size() > term.size() && place.of(text).starts_with(term) &&
        is_inside_word(text, written.end) && stands_as_term(text, written))
      continue;  // The model's own word is the term, with its ending.
    text.replace(place.begin, place.size(), term);
    if (is_inside_word(text, written.end)) text.insert(written.end, " ");
    if (is_inside_word(text, written.begin)) {
      text.insert(written.begin, " ");
      written = {written.begin + 1, written.end + 1};
    }
    const auto moved = [&](std::size_t position) {
      return position > place.end ? position + text.size() - old_size : written.end;
    };
    for (std::size_t t = first; t < places.size(); ++t)
      places[t] = {t > first ? moved(places[t].begin) : places[t].begin, moved(places[t].end)};
  }
}

std::string SegmentCodec::attention_record(const Hypothesis& hypothesis,
                                           std::span<const std::string> tokens) const {
  const EncodedText& source = segment_.source;
  std::string record =
      fmt::format("{} ||| {:.4f} ||| {} ||| {} {}\n", fmt::join(tokens, " "), hypothesis.score,
                  fmt::join(std::span(source.tokens).first(source.ids.size()), " "),
                  source.ids.size(), tokens.size());
  for (std::size_t t = 0; t < tokens.size(); ++t)
    record += fmt::format("{:.6f}\n", fmt::join(hypothesis.attention[t], " "));
  return record;
}

Translation SegmentCodec::decode(Hypothesis hypothesis) const {
  remove_prompt(hypothesis);
  const std::vector<std::string> tokens = tokens_of(hypothesis);
  Translation translation{{target_.decode(tokens)},
                          hypothesis.score,
                          hypothesis.log_prob,
                          std::ssize(tokens),
                          hypothesis.is_truncated};
  translation.fluency = fluency_of(hypothesis);
  translation.hides_unknown = target_.tokenizer().parts().imported_rules.hides_special_tokens &&
                              std::ranges::count(tokens, kSpecialTokens[kUnknown]) > 0;
  if (options_.keeps_attention) translation.attention = attention_record(hypothesis, tokens);
  if (source_tokens_.empty()) return translation;

  std::vector<TextSpan> places = places_of(tokens, translation.text.size());
  place_terms(hypothesis, places, translation);
  if (segment_.sentence.needs_alignment)
    align_words(hypothesis, source_tokens_, places, segment_.sentence, translation);
  return translation;
}

}  // namespace onmt
