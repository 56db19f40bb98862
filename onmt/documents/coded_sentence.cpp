#include "onmt/documents/coded_sentence.h"

#include <algorithm>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// A stand-in is a number that the model sees in place of a placeholder or an address. This class
// hands out numbers that do not occur in a text, and reuses them if it runs out.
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

// The text that a stand-in must not occur in: the sentence, and the targets of its glossary terms.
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

CodedSentence extract_sentence(const CodedText& text, TextSpan span, TextSpan codes,
                               const PassageOptions& options) {
  CodedSentence part;
  std::string& plain = part.sentence.text;
  StandIns stand_ins(options.stand_ins,
                     codes.size() > 0 ? text_and_targets(span.of(text.plain), options) : "");
  std::size_t done = span.begin;
  for (std::size_t m = codes.begin; m < codes.end; ++m) {
    InlineCode& code = part.codes.emplace_back(text.codes[m]);
    append_normalized(TextSpan{done, code.span.begin}.of(text.plain), plain);
    done = code.span.end;
    const bool has_partner = code.partner >= codes.begin && code.partner < codes.end;
    code.partner = has_partner ? code.partner - codes.begin : InlineCode::kNone;
    if (!code.is_term()) {
      code.span = {plain.size(), plain.size()};
      if (code.kind == InlineCode::Kind::space) append_normalized(" ", plain);
      part.sentence.needs_alignment = true;
      continue;
    }
    // A stand-in has to be a word of its own.
    const bool is_placeholder = code.kind == InlineCode::Kind::placeholder;
    const std::string target = is_placeholder ? stand_ins.next() : to_nfc(code.span.of(text.plain));
    code.touches_left = is_placeholder && is_word_character(character_before(plain, plain.size()));
    code.touches_right =
        is_placeholder && done < span.end && is_word_character(character_at(text.plain, done));
    if (code.touches_left) plain += ' ';
    code.span = {plain.size(), plain.size() + target.size()};
    plain += target;
    if (code.touches_right) plain += ' ';
    part.sentence.terms.push_back({code.span, target, code.original});
  }
  append_normalized(TextSpan{done, span.end}.of(text.plain), plain);
  if (options.glossary) add_glossary_terms(*options.glossary, part.sentence);
  return part;
}

}  // namespace onmt
