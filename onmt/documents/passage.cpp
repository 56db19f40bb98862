#include "onmt/documents/passage.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/coded_sentence.h"
#include "onmt/documents/sentence_breaks.h"

namespace onmt {

// The text between two sentences, which is copied and not translated.
struct SentenceGap {
  std::string text;
  bool is_inline = false;  // Whether the gap is at most a space and inline tags.
  TextSpan space;          // Where that space is, or would be.
};

namespace {

// No model takes a sentence this long, so it is halved without being tokenized.
constexpr std::size_t kBytesThatNeverFit = 8 << 10;

// Cuts the plain text at line breaks and block tags, and if asked, into sentences.
std::vector<TextSpan> sentence_spans(const CodedText& text, const PassageOptions& options) {
  const std::string_view breaks = options.splits_sentences ? "\n\t" : "\n";
  std::vector<std::size_t> ends = {text.plain.size()};
  for (std::size_t at = 0; (at = text.plain.find_first_of(breaks, at)) != std::string::npos; ++at)
    ends.push_back(at);
  for (const InlineCode& code : text.codes)
    if (code.ends_sentence) ends.push_back(code.span.begin);
  std::ranges::sort(ends);

  std::vector<TextSpan> spans;
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    const TextSpan line = trimmed(text.plain, {start, end});
    start = end;
    if (line.size() == 0) continue;
    spans.push_back(line);
    if (!options.splits_sentences) continue;
    for (const std::size_t offset : sentence_starts(line.of(text.plain), options.language)) {
      spans.back().end = line.begin + offset;
      spans.push_back({line.begin + offset, line.end});
    }
  }
  return spans;
}

// The index range of the codes inside a span. Tags at the span's ends do not count.
TextSpan codes_inside(const std::vector<InlineCode>& codes, TextSpan span) {
  const auto first = std::ranges::partition_point(
      codes, [&](const InlineCode& code) { return code.span.end <= span.begin; });
  const auto last = std::ranges::partition_point(
      first, codes.end(), [&](const InlineCode& code) { return code.span.begin < span.end; });
  return {std::size_t(first - codes.begin()), std::size_t(last - codes.begin())};
}

// Widens the index range `inside` by the tags at the sentence's ends whose partners are inside.
TextSpan with_partners(const std::vector<InlineCode>& codes, TextSpan inside, TextSpan span) {
  TextSpan all = inside;
  for (std::size_t m = inside.begin; m < inside.end; ++m) {
    const std::size_t partner = codes[m].partner;
    if (partner == InlineCode::kNone) continue;
    const std::size_t at = codes[partner].span.begin;
    if (at == span.begin || at == span.end)
      all = {std::min(all.begin, partner), std::max(all.end, partner + 1)};
  }
  return all;
}

bool has_words(const CodedText& text, TextSpan span, TextSpan codes) {
  for (std::size_t m = codes.begin; m < codes.end; ++m) {
    if (has_letter(TextSpan{span.begin, text.codes[m].span.begin}.of(text.plain))) return true;
    span.begin = text.codes[m].span.end;
  }
  return has_letter(span.of(text.plain));
}

// Where to halve a sentence: not inside a code or a glossary term. Zero if there is no such place.
std::size_t place_to_cut(const CodedText& text, TextSpan span, const PassageOptions& options) {
  const std::string_view sentence = span.of(text.plain);
  std::vector<Term> terms;
  if (options.glossary && span.size() < kBytesThatNeverFit)
    terms = options.glossary->find(sentence);
  const auto is_allowed = [&](std::size_t at) {
    const TextSpan place{span.begin + at, span.begin + at};
    const auto term = std::ranges::partition_point(
        terms, [&](const Term& other) { return other.source.end <= at; });
    return codes_inside(text.codes, place).size() == 0 &&
           (term == terms.end() || term->source.begin >= at);
  };
  return place_to_halve(sentence, is_allowed);
}

// The original text of a span, with the codes of that index range put back.
SentenceGap gap_of(const CodedText& text, TextSpan span, TextSpan codes) {
  // No space is wanted where a word that was too long has been cut.
  const bool is_in_word = !is_cjk(character_before(text.plain, span.begin)) &&
                          !is_cjk(character_at(text.plain, span.end));
  SentenceGap gap{.is_inline = span.size() == 0 ? !is_in_word : span.of(text.plain) == " "};
  const auto copy_up_to = [&](std::size_t end) {
    if (end > span.begin) gap.space = {gap.text.size(), gap.text.size() + 1};
    gap.text += TextSpan{span.begin, end}.of(text.plain);
  };
  for (std::size_t m = codes.begin; m < codes.end; ++m) {
    const InlineCode& code = text.codes[m];
    copy_up_to(code.span.begin);
    span.begin = code.span.end;
    gap.text += code.original;
    gap.is_inline = gap.is_inline && !code.ends_sentence && code.span.size() == 0;
    if (code.kind == InlineCode::Kind::end_tag && gap.space.size() == 0)
      gap.space = {gap.text.size(), gap.text.size()};
  }
  copy_up_to(span.end);
  return gap;
}

// Chinese and Japanese put no space between sentences, and other languages do.
std::string between(const SentenceGap& gap, std::string_view before, std::string_view after) {
  std::string text = gap.text;
  if (!gap.is_inline || before.empty() || after.empty()) return text;
  const bool ends_in_cjk = is_cjk(character_before(before, before.size()));
  const bool starts_in_cjk = is_cjk(character_at(after, 0));
  if (ends_in_cjk && starts_in_cjk) return text.erase(gap.space.begin, gap.space.size());
  return ends_in_cjk ? text : text.replace(gap.space.begin, gap.space.size(), " ");
}

}  // namespace

bool Protection::add(std::string_view name) {
  tags = tags || name == "tags";
  placeholders = placeholders || name == "placeholders";
  doubtful_placeholders = doubtful_placeholders || name == "placeholders";
  urls = urls || name == "urls";
  return name == "tags" || name == "placeholders" || name == "urls";
}

struct Passage::Skeleton {
  std::vector<SentenceGap> gaps;  // Before each sentence, and after the last.
  std::vector<SentenceMarkup> markup;
  Escaping escaping;
};

Passage::Passage(std::string_view text, const PassageOptions& options) {
  const CodedText coded(text, options);
  Skeleton skeleton{.escaping = coded.escaping};
  std::vector<TextSpan> waiting = sentence_spans(coded, options);
  std::ranges::reverse(waiting);
  std::size_t bytes_done = 0;
  std::size_t codes_done = 0;
  while (!waiting.empty()) {
    const TextSpan span = trimmed(coded.plain, waiting.back());
    waiting.pop_back();
    const TextSpan codes = with_partners(coded.codes, codes_inside(coded.codes, span), span);
    if (!has_words(coded, span, codes)) {
      for (std::size_t m = codes.begin; m < codes.end; ++m)
        copies_words_ = copies_words_ || coded.codes[m].is_unknown_word;
      continue;
    }

    const bool never_fits = options.fits && span.size() >= kBytesThatNeverFit;
    CodedSentence part;
    if (!never_fits) part = extract_sentence(coded, span, codes, options);
    if (never_fits || (options.fits && !options.fits(part.sentence.text))) {
      if (const std::size_t cut = place_to_cut(coded, span, options); cut > 0) {
        waiting.push_back({span.begin + cut, span.end});
        waiting.push_back({span.begin, span.begin + cut});
        continue;
      }
      part = extract_sentence(coded, span, codes, options);
    }
    skeleton.gaps.push_back(gap_of(coded, {bytes_done, span.begin}, {codes_done, codes.begin}));
    skeleton.markup.push_back(std::move(part.markup));
    sentences_.push_back(std::move(part.sentence));
    bytes_done = span.end;
    codes_done = codes.end;
  }
  skeleton.gaps.push_back(
      gap_of(coded, {bytes_done, coded.plain.size()}, {codes_done, coded.codes.size()}));
  skeleton_ = std::make_shared<const Skeleton>(std::move(skeleton));
}

std::string Passage::join(std::span<const AlignedText> translations,
                          std::vector<TextSpan>* places) const {
  require(translations.size() == sentences_.size(), "{} sentences got {} translations",
          sentences_.size(), translations.size());
  std::string text;
  std::string_view previous;
  for (std::size_t i = 0; i < sentences_.size(); ++i) {
    text += between(skeleton_->gaps[i], previous, translations[i].text);
    const std::size_t start = text.size();
    text +=
        restore_codes(sentences_[i], skeleton_->markup[i], translations[i], skeleton_->escaping);
    if (places != nullptr) places->push_back({start, text.size()});
    previous = translations[i].text;
  }
  return text + skeleton_->gaps.back().text;
}

}  // namespace onmt
