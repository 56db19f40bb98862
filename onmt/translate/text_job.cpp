#include "onmt/translate/text_job.h"

#include "onmt/base/error.h"
#include "onmt/documents/characters.h"
#include "onmt/text/language_tag.h"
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
    std::string tag(take_language_tag(text, source));  // A tag holds until the next tag.
    for (const Sentence& sentence : passage_.emplace(text, options.passage).sentences()) {
      const std::string_view own_tag = known_language_tag(sentence.text, source);
      if (!own_tag.empty()) tag = own_tag;
      segments_.push_back({source.encode(tag + sentence.text.substr(own_tag.size())), sentence});
    }
  } else {
    segments_.push_back({encoded ? std::move(*encoded) : source.encode(text),
                         {wants_words_ ? source.tokenizer().normalize(text) : ""}});
  }
  Random seeds(options.seed, number);
  for (Segment& segment : segments_) {
    segment.sentence.needs_alignment = segment.sentence.needs_alignment || wants_words_;
    segment.random = Random(seeds.next());
    segment.n_best = options.n_best;
    segment.direction = options.direction;
  }
  if (!segments_.empty()) segments_[0].prefix = std::move(prefix);
}

std::vector<Segment*> TextJob::unanswered() {
  std::vector<Segment*> list;
  for (Segment& segment : segments_)
    if (segment.translations.empty()) list.push_back(&segment);
  return list;
}

Translation TextJob::translation(Index rank) const {
  Translation whole;
  std::vector<AlignedText> parts;
  Index source_words = 0;
  for (const Segment& segment : segments_) {
    const Translation& part = segment.translations[rank];
    parts.push_back(part);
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
  whole.text = passage_ ? passage_->join(parts) : parts[0].text;
  return whole;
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
