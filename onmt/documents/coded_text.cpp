#include "onmt/documents/coded_text.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <set>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/icu_message.h"
#include "onmt/documents/inline_content.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/documents/unknown_text.h"

namespace onmt {
namespace {

using Kind = InlineCode::Kind;

constexpr std::string_view kDummyWord = "Xxx";  // The sentence splitter takes this for a name.
constexpr std::string_view kVoidElements = " area base br col embed hr img input link meta wbr ";
constexpr std::string_view kBlockElements =
    " address article aside blockquote body br caption dd div dl dt figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 head header hr html legend li main nav ol option p pre script section style "
    "summary table tbody td tfoot th thead title tr ul ";

constexpr std::u32string_view kOpeners = U"\"'“„„‘‚«»‹([「", kClosers = U"\"'”“”’‘»«›)]」";

class SpanScanner {
 public:
  SpanScanner(std::string_view text, const PassageOptions& options, CodedText& result)
      : text_(text),
        protect_(options.protect),
        knows_(options.knows),
        plain_(result.plain),
        codes_(result.codes) {
    while (at_ < text_.size())
      if (!take_span()) take_byte();
    result.escaping = {.tag_starts = has_tag_ || has_entity_,
                       .less_than = has_entity_ && !has_bare_less_than_,
                       .ampersand = has_entity_ && !has_bare_ampersand_};
  }

 private:
  bool take_span() {
    const char c = text_[at_];
    if (protect_.placeholders && take_message_syntax()) return true;
    if (protect_.tags && ((c == '<' && take_tag()) || (c == '&' && take_entity()))) return true;
    if (protect_.urls && take_placeholder(address_length(text_, at_))) return true;
    if (protect_.placeholders &&
        take_placeholder(placeholder_length(text_, at_, protect_.doubtful_placeholders)))
      return true;
    if (c == '\n' || c == '\r') return take_wrapping();
    if (knows_ && (take_separator() || take_placeholder(measure_length(text_, at_)))) return true;
    return knows_ && at_ >= known_until_ && take_unknown();
  }

  // The branches of an ICU plural or select are sentences, and the syntax lies between them.
  bool take_message_syntax() {
    while (!message_syntax_.empty() && message_syntax_.back().span.begin < at_)
      message_syntax_.pop_back();
    if (message_syntax_.empty() && text_[at_] == '{') {
      message_syntax_ = icu_message_syntax(text_, at_);
      std::ranges::reverse(message_syntax_);
    }
    if (message_syntax_.empty() || message_syntax_.back().span.begin != at_) return false;
    const MessageSyntax& part = message_syntax_.back();
    if (!part.example.empty()) {
      take_placeholder(part.span.size());
      codes_.back().stand_in = part.example;
      return true;
    }
    add(Kind::empty_tag, part.span.size());
    return codes_.back().ends_sentence = true;
  }

  // The mark of a list's item, such as "- " or "a) ", or the bar between a title's parts.
  bool take_separator() {
    SyntaxCursor cursor(text_, at_);
    const char32_t before = character_before(text_, at_);
    if (before == 0 || before == '\n') {
      cursor.take_all_of(" \t");
      const bool has_dash = cursor.take_one_of("-+") || cursor.take("–") || cursor.take("—");
      if (!has_dash) cursor.take("(");
      if ((!has_dash && (!cursor.take_letter() || !cursor.take(")"))) || !cursor.take(" "))
        return false;
    } else if (!cursor.take(" | ")) {
      return false;
    }
    add(Kind::empty_tag, cursor.length());
    return codes_.back().ends_sentence = true;
  }

  bool take_unknown() {
    const std::size_t next = at_ + first_character(text_.substr(at_)).size();
    if (kOpeners.find(character_at(text_, at_)) < kOpeners.size() && next < text_.size() &&
        placeholder_length(text_, next) > 0) {
      known_until_ = next;  // It will be a part of that placeholder.
      return false;
    }
    const UnknownText found = unknown_text_at(text_, at_, knows_);
    if (found.kind == UnknownText::Kind::none) known_until_ = at_ + found.length;
    if (found.kind == UnknownText::Kind::none) return false;
    if (found.kind == UnknownText::Kind::mark) return add(Kind::empty_tag, found.length);
    const bool is_word = has_letter(text_.substr(at_, found.length));
    take_placeholder(found.length, /*joins_over_space=*/is_word && !codes_.empty() &&
                                       codes_.back().is_unknown_word);
    codes_.back().is_unknown_word = is_word;
    return true;
  }

  // Elements that touch, as in <span>Home</span><span>Shop</span>, are translated one by one.
  void part_at_capital() {
    if (codes_.empty() || codes_.back().is_term() || codes_.back().span.begin != plain_.size() ||
        u_isupper(UChar32(character_at(text_, at_))) == 0)
      return;
    const char32_t last = character_before(plain_, plain_.size());
    const bool follows_element = codes_.size() > 1 && codes_.back().kind == Kind::start_tag &&
                                 codes_.end()[-2].kind == Kind::end_tag &&
                                 codes_.end()[-2].span.end == plain_.size();
    if (last == '.' || last == '!' || last == '?' ||
        (follows_element && u_islower(UChar32(last)) != 0))
      codes_.back().ends_sentence = true;
  }

  void take_byte() {
    part_at_capital();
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
  bool take_placeholder(std::size_t length, bool joins_over_space = false) {
    if (length == 0) return false;
    const bool follows_one = !codes_.empty() && codes_.back().kind == Kind::placeholder;
    const std::string_view between =
        follows_one ? std::string_view(plain_).substr(codes_.back().span.end) : "";
    if (follows_one && (between.empty() || is_listed(between, " . , : / - _ x ") ||
                        (joins_over_space && between == " "))) {
      codes_.back().original.append(between).append(text_.substr(at_, length));
      plain_.resize(codes_.back().span.end);
      at_ += length;
    } else {
      add(Kind::placeholder, length, kDummyWord);
    }
    while (take_enclosure()) codes_.back().is_enclosed = true;
    return true;
  }

  // Makes the quotation marks or brackets around the last code a part of it.
  bool take_enclosure() {
    InlineCode& code = codes_.back();
    const char32_t opener = character_before(plain_, code.span.begin);
    const char32_t closer = character_at(text_, at_);
    bool is_pair = false;
    for (std::size_t i = 0; i < kOpeners.size(); ++i)
      is_pair = is_pair || (opener == kOpeners[i] && closer == kClosers[i]);
    const std::size_t begin = code.span.begin - U8_LENGTH(opener);
    if (!is_pair || (codes_.size() > 1 && codes_[codes_.size() - 2].span.end > begin)) return false;
    code.original = plain_.substr(begin, U8_LENGTH(opener)) + code.original;
    code.original += text_.substr(at_, U8_LENGTH(closer));
    plain_.erase(begin, U8_LENGTH(opener));
    code.span = {begin, plain_.size()};
    at_ += U8_LENGTH(closer);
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
    const std::string_view tag = text_.substr(at_, length);
    const std::string name = tag_name(tag);
    has_tag_ = has_tag_ || !name.starts_with(InlineContent::kName);  // A document escapes its text.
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
    codes_.back().ends_sentence =
        is_listed(name, kBlockElements) || name.starts_with(InlineContent::kBoundaryName);
    if (kind == Kind::start_tag && name == "a") part_from_last_link();
    if (kind == Kind::end_tag && name == "a") link_end_ = codes_.size() - 1;
    if (kind != Kind::empty_tag) pair_up(name);
    return true;
  }

  // Links with no word between them, as in a menu, are translated one by one.
  void part_from_last_link() {
    if (link_end_ != InlineCode::kNone &&
        !has_letter(std::string_view(plain_).substr(codes_[link_end_].span.end)))
      codes_[link_end_].ends_sentence = codes_.back().ends_sentence = true;
    link_end_ = InlineCode::kNone;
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
  const std::function<bool(std::string_view)>& knows_;
  std::string& plain_;
  std::vector<InlineCode>& codes_;
  std::size_t at_ = 0;
  std::size_t known_until_ = 0;
  std::size_t link_end_ = InlineCode::kNone;
  std::vector<MessageSyntax> message_syntax_;  // What lies ahead of an ICU message, last first.
  std::set<std::string> absent_;               // Closers that the rest of the text lacks.
  std::vector<std::pair<std::string, std::size_t>> open_;
  std::map<std::string, std::size_t> open_counts_;
  bool has_tag_ = false;
  bool has_entity_ = false;
  bool has_bare_less_than_ = false;
  bool has_bare_ampersand_ = false;
};

}  // namespace

CodedText::CodedText(std::string_view text, const PassageOptions& options) {
  const SpanScanner scanner(text, options, *this);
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
