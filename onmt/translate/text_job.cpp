#include "onmt/translate/text_job.h"

#include <fmt/ranges.h>
#include "onmt/base/error.h"
#include "onmt/data/side.h"
#include "onmt/documents/characters.h"
#include "onmt/text/language_tag.h"
#include "onmt/translate/capitals.h"
#include "onmt/translate/word_alignment.h"

namespace onmt {
namespace {

// The tag, such as >>eng<<, that starts the text. An unknown tag is taken for a quotation.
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

TextJob::TextJob(std::string_view text, const Codec& source, const JobOptions& options,
                 Index number, std::string prefix, std::optional<EncodedText> encoded)
    : wants_words_(options.wants_words) {
  if (!options.passage.is_plain()) {
    if (!prefix.empty() && options.passage.protect.any())
      throw InputError(
          "A prefix could repeat a protected span. Leave out the prefixes or -protect.");
    add_sentences(text, source, options);
  } else {
    if (!encoded) encoded = source.encode(text);
    if (std::ssize(encoded->ids) > options.max_source_length)
      add_parts(*encoded, options.max_source_length);
    else
      segments_.push_back(
          {std::move(*encoded), {wants_words_ ? source.tokenizer().normalize(text) : ""}});
  }
  Random seeds(options.seed, number);
  for (Segment& segment : segments_) {
    segment.sentence.needs_alignment = segment.sentence.needs_alignment || wants_words_;
    segment.random = Random(seeds.next());
    segment.n_best = options.n_best;
    segment.direction = options.direction;
    segment.is_checked = !options.is_raw && options.direction;
  }
  if (!segments_.empty()) segments_[0].prefix = std::move(prefix);
}

void TextJob::add_sentences(std::string_view text, const Codec& source, const JobOptions& options) {
  std::string tag(take_language_tag(text, source));  // A tag holds until the next tag.
  for (Sentence sentence : passage_.emplace(text, options.passage).sentences()) {
    const std::string own_tag(known_language_tag(sentence.text, source));
    if (!own_tag.empty()) tag = own_tag;
    const bool has_capitals = !options.is_raw && is_in_capitals(sentence.text);
    if (has_capitals) restore_usual_case(sentence.text, source, options.passage.language);
    segments_.push_back({.source = source.encode(tag + sentence.text.substr(own_tag.size())),
                         .sentence = std::move(sentence),
                         .is_in_capitals = has_capitals});
  }
  is_prepared_ =
      !options.is_raw && !text.empty() &&
      (segments_.size() != 1 || (segments_[0].sentence.text != text &&
                                 (segments_[0].sentence.text != normalized(text) ||
                                  trimmed(text, {0, text.size()}).size() < text.size())));
}

// For vectors and words with features, which have no sentences to split at.
void TextJob::add_parts(const EncodedText& whole, Index max_tokens) {
  const Index tokens = std::ssize(whole.ids), parts = ceil_div(tokens, max_tokens);
  for (Index part = 0; part < parts; ++part) {
    const auto slice = [&](const auto& all) {
      const Index width = std::ssize(all) / tokens;
      return std::vector(all.begin() + tokens * part / parts * width,
                         all.begin() + tokens * (part + 1) / parts * width);
    };
    Segment& segment = segments_.emplace_back(Segment{
        {slice(whole.ids), slice(whole.tokens), slice(whole.features), slice(whole.frames)}});
    if (wants_words_) segment.sentence.text = fmt::to_string(fmt::join(segment.source.tokens, " "));
  }
}

void TextJob::recall(const TranslationMemory& memory, Index n_best) {
  for (std::size_t i = 0; passage_ && i < segments_.size(); ++i) {
    const Sentence& sentence = passage_->sentences()[i];
    const auto is_code = [](const Term& term) { return !term.original.empty(); };
    if (sentence.needs_alignment || std::ranges::any_of(sentence.terms, is_code)) continue;
    if (std::optional<std::string> found = memory.find(sentence.text)) {
      segments_[i].translations.assign(n_best, {{std::move(*found)}});
      segments_[i].is_in_capitals = false;
    }
  }
}

bool TextJob::differs_from_raw() const {
  return is_prepared_ || std::ranges::any_of(segments_, &Segment::is_corrected);
}

std::vector<Segment*> TextJob::unanswered() {
  std::vector<Segment*> list;
  for (Segment& segment : segments_)
    if (segment.translations.empty()) list.push_back(&segment);
  return list;
}

Translation TextJob::translation(Index rank) const {
  if (stored_) return {{*stored_}};
  Translation whole;
  std::vector<AlignedText> parts;
  Index source_words = 0;
  for (const Segment& segment : segments_) {
    Translation part = segment.translations[rank];
    if (segment.is_in_capitals)
      put_in_capitals(part, segment.direction ? segment.direction->languages[kTarget] : "");
    parts.push_back(part);
    whole.failed_checks.merge(part.failed_checks);
    whole.score += part.score;
    whole.log_prob += part.log_prob;
    whole.tokens += part.tokens;
    whole.is_truncated = whole.is_truncated || part.is_truncated;
    whole.hides_unknown = whole.hides_unknown || part.hides_unknown;
    if (!wants_words_) continue;
    for (const Translation::Word& word : part.words)
      whole.words.push_back({word.text, word.confidence, source_words + word.source});
    source_words += std::ssize(part.source_words);
  }
  if (passage_) {
    std::vector<TextSpan> places;
    whole.text = passage_->join(parts, &places);
    for (std::size_t i = 0; i < places.size(); ++i)
      if (const FailedChecks& failed = segments_[i].translations[rank].failed_checks;
          !failed.empty())
        whole.failed_sentences.push_back({places[i], failed});
    if (passage_->copies_words()) whole.failed_checks.insert("character");
  } else {
    for (const AlignedText& part : parts) whole.text += (whole.text.empty() ? "" : " ") + part.text;
  }
  return whole;
}

TargetText TextJob::target(Index rank) const {
  Translation best = translation(rank);
  return {std::move(best.text), fmt::to_string(fmt::join(best.failed_checks, ", ")), is_stored()};
}

std::vector<std::string> TextJob::source_words() const {
  std::vector<std::string> words;
  for (const Segment& segment : segments_) {
    const Sentence& sentence = segment.sentence;
    for (const TextSpan& word : segment.translations[0].source_words)
      words.push_back(display_word(word, sentence.text, sentence,
                                   [&](std::size_t term) { return sentence.terms[term].source; }));
  }
  return words;
}

}  // namespace onmt
