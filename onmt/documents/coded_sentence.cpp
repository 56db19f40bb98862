#include "onmt/documents/coded_sentence.h"

#include <algorithm>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

// A stand-in is a number that the model sees in place of a placeholder or an address. This class
// hands out numbers that do not occur in a text, and reuses them if it runs out.
class StandIns {
 public:
  StandIns(const PassageOptions& options, std::string text)
      : options_(options), text_(std::move(text)) {}

  const std::string& next() {
    if (offered_.empty()) offered_ = options_.stand_ins ? options_.stand_ins() : numbers();
    while (tried_ < offered_.size()) {
      const std::string& candidate = offered_[tried_++];
      if (text_.find(candidate) == std::string::npos) return *usable_.emplace_back(&candidate);
    }
    return usable_.empty() ? offered_[0] : *usable_[reused_++ % usable_.size()];
  }

 private:
  static std::span<const std::string> numbers() {
    static const std::vector<std::string> numbers = {"71", "83", "94", "67", "58", "46", "39"};
    return numbers;
  }

  const PassageOptions& options_;
  std::span<const std::string> offered_;
  std::string text_;
  std::vector<const std::string*> usable_;
  std::size_t tried_ = 0;
  std::size_t reused_ = 0;
};

// Leaves out invisible characters, and writes punctuation that the model does not know in ASCII.
std::string simplified(std::string_view piece, const PassageOptions& options) {
  std::string text;
  for_each_character(piece, [&](std::string_view character) {
    if (character.size() == 1 || !options.knows) {
      text += character;
    } else if (!is_invisible(piece, character.data() - piece.data())) {
      const std::string_view plain = plain_punctuation(character_at(character, 0));
      text += plain.empty() || options.knows(character) ? character : plain;
    }
  });
  return text;
}

void append_normalized(std::string_view piece, std::string& text) {
  if (piece.empty()) return;
  const TextSpan inner = trimmed(piece, {0, piece.size()});
  if (inner.begin > 0 && !text.ends_with(' ')) text += ' ';
  text += to_nfc(with_single_spaces(piece));
  if (inner.end < piece.size() && !text.ends_with(' ')) text += ' ';
}

void find_bound_numbers(std::string_view text, SentenceMarkup& markup) {
  for (const std::string_view space : {"\u00A0", "\u202F"})
    for (std::size_t at = text.find(space); at < text.size(); at = text.find(space, at + 1)) {
      TextSpan number{at, at};
      while (number.begin > 0 && SyntaxCursor::is_digit(text[number.begin - 1])) --number.begin;
      if (number.size() > 0) markup.bound_numbers.emplace_back(number.of(text), space);
    }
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
  StandIns stand_ins(options,
                     codes.size() > 0 ? text_and_targets(span.of(text.plain), options) : "");
  std::size_t done = span.begin;
  for (std::size_t m = codes.begin; m < codes.end; ++m) {
    InlineCode& code = part.markup.codes.emplace_back(text.codes[m]);
    append_normalized(simplified(TextSpan{done, code.span.begin}.of(text.plain), options), plain);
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
    std::string target(code.stand_in);
    if (target.empty())
      target = is_placeholder ? stand_ins.next() : to_nfc(code.span.of(text.plain));
    code.touches_left = is_placeholder && are_one_word(character_before(plain, plain.size()), '0');
    code.touches_right =
        is_placeholder && done < span.end && are_one_word('0', character_at(text.plain, done));
    if (code.touches_left) plain += ' ';
    code.span = {plain.size(), plain.size() + target.size()};
    plain += target;
    if (code.touches_right) plain += ' ';
    part.sentence.terms.push_back({code.span, target, code.original});
  }
  append_normalized(simplified(TextSpan{done, span.end}.of(text.plain), options), plain);
  find_bound_numbers(span.of(text.plain), part.markup);
  if (options.glossary) add_glossary_terms(*options.glossary, part.sentence);
  return part;
}

}  // namespace onmt
