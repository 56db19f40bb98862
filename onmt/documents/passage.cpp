#include "onmt/documents/passage.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/sentence_breaks.h"
#include "onmt/documents/sentence_frame.h"

namespace onmt {

// What is copied between two sentences.
struct SentenceGap {
  std::string text;
  bool is_seam = false;  // Whether it is at most a space and inline tags.
  TextSpan space;        // Where that space is, or would be.
};

namespace {

// No model takes as much, and asking would tokenise a huge line once for every halving.
constexpr std::size_t kBytesThatNeverFit = 8 << 10;

// The parts of the plain text between line breaks and block tags, and then their sentences.
std::vector<TextSpan> sentence_spans(const MarkedText& text, const PassageOptions& options) {
  const std::string_view breaks = options.splits_sentences ? "\n\t" : "\n";
  std::vector<std::size_t> ends = {text.plain.size()};
  for (std::size_t at = 0; (at = text.plain.find_first_of(breaks, at)) != std::string::npos; ++at)
    ends.push_back(at);
  for (const Mark& mark : text.marks)
    if (mark.ends_sentence) ends.push_back(mark.span.begin);
  std::ranges::sort(ends);

  std::vector<TextSpan> spans;
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    const TextSpan line = trimmed(text.plain, {std::exchange(start, end), end});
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

// The numbers of the marks inside a span. Tags at its ends are outside.
TextSpan marks_inside(const std::vector<Mark>& marks, TextSpan span) {
  const auto first = std::ranges::partition_point(
      marks, [&](const Mark& mark) { return mark.span.end <= span.begin; });
  const auto last = std::ranges::partition_point(
      first, marks.end(), [&](const Mark& mark) { return mark.span.begin < span.end; });
  return {std::size_t(first - marks.begin()), std::size_t(last - marks.begin())};
}

// A tag at an end of the sentence goes with it if its partner does.
TextSpan with_partners(const std::vector<Mark>& marks, TextSpan inside, TextSpan span) {
  TextSpan all = inside;
  for (std::size_t m = inside.begin; m < inside.end; ++m) {
    const std::size_t partner = marks[m].partner;
    if (partner == Mark::kNone) continue;
    const std::size_t at = marks[partner].span.begin;
    if (at == span.begin || at == span.end)
      all = {std::min(all.begin, partner), std::max(all.end, partner + 1)};
  }
  return all;
}

bool has_words(const MarkedText& text, TextSpan span, TextSpan marks) {
  for (std::size_t m = marks.begin; m < marks.end; ++m) {
    if (has_letter(TextSpan{span.begin, text.marks[m].span.begin}.of(text.plain))) return true;
    span.begin = text.marks[m].span.end;
  }
  return has_letter(span.of(text.plain));
}

// Never inside a protected span, nor inside a term if that can be helped. Zero if nowhere.
std::size_t place_to_cut(const MarkedText& text, TextSpan span, const PassageOptions& options) {
  const std::string_view sentence = span.of(text.plain);
  std::vector<Term> terms;
  if (options.glossary && span.size() < kBytesThatNeverFit)
    terms = options.glossary->find(sentence);
  const auto is_allowed = [&](std::size_t at) {
    const TextSpan place{span.begin + at, span.begin + at};
    const auto term = std::ranges::partition_point(
        terms, [&](const Term& other) { return other.source.end <= at; });
    return marks_inside(text.marks, place).size() == 0 &&
           (term == terms.end() || term->source.begin >= at);
  };
  return place_to_halve(sentence, is_allowed);
}

// The text of a span as it was, with the marks of those numbers.
SentenceGap gap_of(const MarkedText& text, TextSpan span, TextSpan marks) {
  // No space is wanted where a word that was too long has been cut.
  const bool is_in_word = !is_cjk(character_before(text.plain, span.begin)) &&
                          !is_cjk(character_at(text.plain, span.end));
  SentenceGap gap{.is_seam = span.size() == 0 ? !is_in_word : span.of(text.plain) == " "};
  const auto copy_up_to = [&](std::size_t end) {
    if (end > span.begin) gap.space = {gap.text.size(), gap.text.size() + 1};
    gap.text += TextSpan{span.begin, end}.of(text.plain);
  };
  for (std::size_t m = marks.begin; m < marks.end; ++m) {
    const Mark& mark = text.marks[m];
    copy_up_to(mark.span.begin);
    span.begin = mark.span.end;
    gap.text += mark.original;
    gap.is_seam = gap.is_seam && !mark.ends_sentence && mark.span.size() == 0;
    if (mark.kind == Mark::Kind::end_tag && gap.space.size() == 0)
      gap.space = {gap.text.size(), gap.text.size()};
  }
  copy_up_to(span.end);
  return gap;
}

// Chinese and Japanese put no space between sentences, and other languages do.
std::string between(const SentenceGap& gap, std::string_view before, std::string_view after) {
  std::string text = gap.text;
  if (!gap.is_seam || before.empty() || after.empty()) return text;
  const bool ends_in_cjk = is_cjk(character_before(before, before.size()));
  const bool starts_in_cjk = is_cjk(character_at(after, 0));
  if (ends_in_cjk && starts_in_cjk) return text.erase(gap.space.begin, gap.space.size());
  return ends_in_cjk ? text : text.replace(gap.space.begin, gap.space.size(), " ");
}

}  // namespace

bool Protection::add(std::string_view name) {
  tags = tags || name == "tags";
  placeholders = placeholders || name == "placeholders";
  urls = urls || name == "urls";
  return name == "tags" || name == "placeholders" || name == "urls";
}

struct Passage::Frames {
  std::vector<SentenceGap> gaps;  // Before each sentence, and after the last.
  std::vector<std::vector<Mark>> marks;
  Escaping escaping;
};

Passage::Passage(std::string_view text, const PassageOptions& options) {
  const MarkedText marked(text, options.protect);
  Frames frames{.escaping = marked.escaping};
  std::vector<TextSpan> waiting = sentence_spans(marked, options);
  std::ranges::reverse(waiting);
  std::size_t bytes_done = 0;
  std::size_t marks_done = 0;
  while (!waiting.empty()) {
    const TextSpan span = trimmed(marked.plain, waiting.back());
    waiting.pop_back();
    const TextSpan marks = with_partners(marked.marks, marks_inside(marked.marks, span), span);
    if (!has_words(marked, span, marks)) continue;

    const bool never_fits = options.fits && span.size() >= kBytesThatNeverFit;
    FramedSentence framed;
    if (!never_fits) framed = frame_sentence(marked, span, marks, options);
    if (never_fits || (options.fits && !options.fits(framed.sentence.text))) {
      if (const std::size_t cut = place_to_cut(marked, span, options); cut > 0) {
        waiting.push_back({span.begin + cut, span.end});
        waiting.push_back({span.begin, span.begin + cut});
        continue;
      }
      framed = frame_sentence(marked, span, marks, options);
    }
    frames.gaps.push_back(gap_of(marked, {bytes_done, span.begin}, {marks_done, marks.begin}));
    frames.marks.push_back(std::move(framed.marks));
    sentences_.push_back(std::move(framed.sentence));
    bytes_done = span.end;
    marks_done = marks.end;
  }
  frames.gaps.push_back(
      gap_of(marked, {bytes_done, marked.plain.size()}, {marks_done, marked.marks.size()}));
  frames_ = std::make_shared<const Frames>(std::move(frames));
}

std::string Passage::join(std::span<const AlignedText> translations) const {
  require(translations.size() == sentences_.size(), "{} sentences got {} translations",
          sentences_.size(), translations.size());
  std::string text;
  std::string_view previous;
  for (std::size_t i = 0; i < sentences_.size(); ++i) {
    text += between(frames_->gaps[i], previous, translations[i].text);
    text += restore_marks(sentences_[i], frames_->marks[i], translations[i], frames_->escaping);
    previous = translations[i].text;
  }
  return text + frames_->gaps.back().text;
}

}  // namespace onmt
