#include "onmt/documents/coded_text.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <set>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

using Kind = InlineCode::Kind;

constexpr std::string_view kDummyWord = "Xxx";  // The sentence splitter takes this for a name.
constexpr std::string_view kVoidElements = " area base br col embed hr img input link meta wbr ";
constexpr std::string_view kBlockElements =
    " address article aside blockquote body br caption dd div dl dt figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 head header hr html legend li main nav ol option p pre script section style "
    "summary table tbody td tfoot th thead title tr ul ";

class SpanScanner {
 public:
  SpanScanner(std::string_view text, const Protection& protect, CodedText& result)
      : text_(text), protect_(protect), plain_(result.plain), codes_(result.codes) {
    while (at_ < text_.size())
      if (!take_span()) take_byte();
    result.escaping = {.tag_starts = has_tag_ || has_entity_,
                       .less_than = has_entity_ && !has_bare_less_than_,
                       .ampersand = has_entity_ && !has_bare_ampersand_};
  }

 private:
  bool take_span() {
    const char c = text_[at_];
    if (protect_.tags && ((c == '<' && take_tag()) || (c == '&' && take_entity()))) return true;
    if (protect_.urls && take_placeholder(address_length(text_, at_))) return true;
    if (protect_.placeholders && take_placeholder(placeholder_length(text_, at_))) return true;
    return (c == '\n' || c == '\r') && take_wrapping();
  }

  void take_byte() {
    has_bare_less_than_ = has_bare_less_than_ || text_[at_] == '<';
    has_bare_ampersand_ = has_bare_ampersand_ || text_[at_] == '&';
    plain_ += text_[at_++];
  }

  bool add(Kind kind, std::size_t length, std::string_view plain = "") {
    codes_.push_back({kind,
                      std::string(text_.substr(at_, length)),
                      {plain_.size(), plain_.size() + plain.size()}});
    codes_.back().stands_alone = kind == Kind::empty_tag && character_before(text_, at_) == ' ' &&
                                 character_at(text_, at_ + length) == ' ';
    plain_ += plain;
    at_ += length;
    return true;
  }

  // Placeholders that touch, or nearly touch as in "%d:%02d", become one code.
  bool take_placeholder(std::size_t length) {
    if (length == 0) return false;
    if (codes_.empty() || codes_.back().kind != Kind::placeholder)
      return add(Kind::placeholder, length, kDummyWord);
    InlineCode& last = codes_.back();
    const std::string_view between = std::string_view(plain_).substr(last.span.end);
    if (!between.empty() && !is_listed(between, " . , : / - _ x "))
      return add(Kind::placeholder, length, kDummyWord);
    last.original.append(between).append(text_.substr(at_, length));
    plain_.resize(last.span.end);
    at_ += length;
    return true;
  }

  // The length up to the end of `closer`, ignoring case. Zero if the text lacks it.
  std::size_t length_through(const std::string& closer, std::size_t from) {
    if (absent_.contains(closer)) return 0;
    const auto found = std::ranges::search(text_.substr(at_ + from), closer, {}, [](char c) {
      return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
    });
    if (found.empty()) absent_.insert(closer);
    return found.empty() ? 0 : found.end() - text_.begin() - at_;
  }

  bool take_tag() {
    if (text_.substr(at_).starts_with("<!--")) {
      const std::size_t length = length_through("-->", 4);
      return length > 0 && add(Kind::empty_tag, length);
    }
    std::size_t length = tag_length(text_, at_);
    if (length == 0) return false;
    has_tag_ = true;
    const std::string_view tag = text_.substr(at_, length);
    const std::string name = tag_name(tag);
    Kind kind = tag.starts_with("</") ? Kind::end_tag
                : name.empty() || tag.ends_with("/>") || is_listed(name, kVoidElements)
                    ? Kind::empty_tag
                    : Kind::start_tag;
    if (kind == Kind::start_tag && is_listed(name, " code script style "))
      if (const std::size_t whole = length_through("</" + name + ">", length); whole > 0) {
        if (name == "code") return take_placeholder(whole);
        kind = Kind::empty_tag;
        length = whole;
      }
    add(kind, length);
    codes_.back().ends_sentence = is_listed(name, kBlockElements);
    if (kind != Kind::empty_tag) pair_up(name);
    return true;
  }

  // An end tag leaves unpaired whatever was opened after its start tag.
  void pair_up(const std::string& name) {
    const std::size_t index = codes_.size() - 1;
    if (codes_[index].kind == Kind::start_tag) {
      open_.emplace_back(name, index);
      ++open_counts_[name];
      return;
    }
    while (open_counts_[name] > 0) {
      const auto [open_name, start] = std::move(open_.back());
      open_.pop_back();
      --open_counts_[open_name];
      if (open_name != name) continue;
      codes_[start].partner = index;
      codes_[index].partner = start;
      return;
    }
  }

  bool take_entity() {
    const std::size_t length = entity_length(text_, at_);
    if (length == 0) return false;
    has_entity_ = true;
    const std::string meaning = entity_text(text_.substr(at_, length));
    if (meaning.empty()) return take_placeholder(length);
    if (is_blank(meaning)) return add(Kind::space, length, " ");
    if (meaning == "\u00AD") return add(Kind::empty_tag, length);
    const bool is_apostrophe = is_listed(meaning, " ' ’ ") &&
                               is_word_character(character_before(plain_, plain_.size())) &&
                               is_word_character(character_at(text_, at_ + length));
    if (!has_letter(meaning) && !is_apostrophe) return add(Kind::entity, length, meaning);
    plain_ += meaning;  // The entity is part of a word, which has to be translated.
    at_ += length;
    return true;
  }

  // Takes a line break that wraps a line in the middle of a sentence.
  bool take_wrapping() {
    SyntaxCursor line_end(text_, at_);
    line_end.take("\r");
    const char32_t last = character_before(text_, at_);
    return line_end.take("\n") && (is_word_character(last) || last == ',') &&
           u_islower(UChar32(character_at(text_, at_ + line_end.length()))) != 0 &&
           add(Kind::space, line_end.length(), " ");
  }

  std::string_view text_;
  Protection protect_;
  std::string& plain_;
  std::vector<InlineCode>& codes_;
  std::size_t at_ = 0;
  std::set<std::string> absent_;  // Closers that the rest of the text lacks.
  std::vector<std::pair<std::string, std::size_t>> open_;
  std::map<std::string, std::size_t> open_counts_;
  bool has_tag_ = false;
  bool has_entity_ = false;
  bool has_bare_less_than_ = false;
  bool has_bare_ampersand_ = false;
};

}  // namespace

CodedText::CodedText(std::string_view text, const Protection& protect) {
  const SpanScanner scanner(text, protect, *this);
}

void Escaping::append(std::string_view text, TextSpan span, std::string& output) const {
  for (std::size_t at = span.begin; at < span.end; ++at) {
    SyntaxCursor next(text, at + 1);
    if (text[at] == '<' &&
        (less_than || (tag_starts && (next.take_letter() || next.take_one_of("/!?")))))
      output += "&lt;";
    else if (text[at] == '&' && ampersand)
      output += "&amp;";
    else
      output += text[at];
  }
}

}  // namespace onmt
