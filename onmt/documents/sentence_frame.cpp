#include "onmt/documents/sentence_frame.h"

#include <algorithm>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// Hands out, in turn, the stand-ins that a text lacks.
class StandIns {
 public:
  StandIns(const std::vector<std::string>& offered, std::string text)
      : offered_(offered.empty() ? numbers() : offered), text_(std::move(text)) {}

  const std::string& next() {
    while (tried_ < offered_.size()) {
      const std::string& candidate = offered_[tried_++];
      if (text_.find(candidate) == std::string::npos) return *usable_.emplace_back(&candidate);
    }
    return usable_.empty() ? offered_[0] : *usable_[reused_++ % usable_.size()];
  }

 private:
  static const std::vector<std::string>& numbers() {
    static const std::vector<std::string> numbers = {"71", "83", "94", "67", "58", "46", "39"};
    return numbers;
  }

  const std::vector<std::string>& offered_;
  std::string text_;
  std::vector<const std::string*> usable_;
  std::size_t tried_ = 0;
  std::size_t reused_ = 0;
};

void append_normalized(std::string_view piece, std::string& text) {
  if (piece.empty()) return;
  const TextSpan inner = trimmed(piece, {0, piece.size()});
  if (inner.begin > 0 && !text.ends_with(' ')) text += ' ';
  text += to_nfc(with_single_spaces(piece));
  if (inner.end < piece.size() && !text.ends_with(' ')) text += ' ';
}

// What a stand-in must differ from: the sentence, and the targets of its terms.
std::string text_and_targets(std::string_view plain, const PassageOptions& options) {
  std::string text = to_nfc(with_single_spaces(plain));
  if (options.glossary)
    for (const Term& term : options.glossary->find(text)) text += " " + term.target;
  return text;
}

void add_glossary_terms(const Glossary& glossary, Sentence& sentence) {
  std::vector<TextSpan> taken;
  taken.reserve(sentence.terms.size());
  for (const Term& term : sentence.terms) taken.push_back(term.source);
  std::ranges::move(glossary.find(sentence.text, taken), std::back_inserter(sentence.terms));
  std::ranges::sort(sentence.terms, {}, [](const Term& term) { return term.source.begin; });
}

}  // namespace

FramedSentence frame_sentence(const MarkedText& text, TextSpan span, TextSpan marks,
                              const PassageOptions& options) {
  FramedSentence framed;
  std::string& plain = framed.sentence.text;
  StandIns stand_ins(options.stand_ins,
                     marks.size() > 0 ? text_and_targets(span.of(text.plain), options) : "");
  std::size_t done = span.begin;
  for (std::size_t m = marks.begin; m < marks.end; ++m) {
    Mark& mark = framed.marks.emplace_back(text.marks[m]);
    append_normalized(TextSpan{done, mark.span.begin}.of(text.plain), plain);
    done = mark.span.end;
    const bool has_partner = mark.partner >= marks.begin && mark.partner < marks.end;
    mark.partner = has_partner ? mark.partner - marks.begin : Mark::kNone;
    if (!mark.is_term()) {
      mark.span = {plain.size(), plain.size()};
      if (mark.kind == Mark::Kind::space) append_normalized(" ", plain);
      framed.sentence.needs_alignment = true;
      continue;
    }
    // A stand-in has to be a word of its own.
    const bool is_opaque = mark.kind == Mark::Kind::opaque;
    const std::string target = is_opaque ? stand_ins.next() : to_nfc(mark.span.of(text.plain));
    mark.touches_left = is_opaque && is_word_character(character_before(plain, plain.size()));
    mark.touches_right =
        is_opaque && done < span.end && is_word_character(character_at(text.plain, done));
    if (mark.touches_left) plain += ' ';
    mark.span = {plain.size(), plain.size() + target.size()};
    plain += target;
    if (mark.touches_right) plain += ' ';
    framed.sentence.terms.push_back({mark.span, target, mark.original});
  }
  append_normalized(TextSpan{done, span.end}.of(text.plain), plain);
  if (options.glossary) add_glossary_terms(*options.glossary, framed.sentence);
  return framed;
}

}  // namespace onmt
