#include "onmt/documents/markdown_inlines.h"

#include <algorithm>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

// The length of "(address "title")" or "[label]" at `at`, or zero.
std::size_t link_target_length(std::string_view text, std::size_t at) {
  const char opener = at < text.size() ? text[at] : '\0';
  if (opener != '(' && opener != '[') return 0;
  char quote = 0;
  int depth = 0;
  for (std::size_t i = at; i < text.size(); ++i) {
    const char c = text[i];
    const bool opens_quote =
        opener == '(' &&
        ((c == '<' && i == at + 1) || ((c == '"' || c == '\'') && is_blank(text.substr(i - 1, 1))));
    if (c == '\\')
      ++i;
    else if (quote != 0)
      quote = c == quote ? '\0' : quote;
    else if (opens_quote)
      quote = c == '<' ? '>' : c;
    else if (c == opener || c == (opener == '(' ? ')' : ']'))
      depth += c == opener ? 1 : -1;
    if (depth == 0) return i + 1 - at;
  }
  return 0;
}

// The length of $x + y$ or $$x$$ at `at`, or zero. By Pandoc's rule, "$5 and $6" has none.
std::size_t maths_length(std::string_view text, std::size_t at) {
  SyntaxCursor cursor(text, at);
  if (!cursor.take("$")) return 0;
  const bool is_display = cursor.take("$");
  if (!cursor.take_until("$") || !cursor.take(is_display ? "$$" : "$")) return 0;
  const std::string_view maths = cursor.taken();
  return is_display || (maths[1] != ' ' && !maths.ends_with(" $") &&
                        !SyntaxCursor::is_digit(cursor.peek()))
             ? maths.size()
             : 0;
}

// Writes a block's translation, so that it has the source's spans and no others.
struct MarkdownWriter {
  InlineContent content;
  std::string literal;  // The special characters that the source has without a backslash.
  bool is_table_cell = false;

  void append(std::string_view text, bool starts_line, std::string& output) const {
    SyntaxCursor number(text, 0);
    number.take_all_of(SyntaxCursor::kDigits);
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      const auto is_among = [&](std::string_view set) {
        return set.find(c) != std::string_view::npos;
      };
      const bool is_inner_underscore = c == '_' && is_word_character(character_before(text, at)) &&
                                       is_word_character(character_at(text, at + 1));
      const bool opens_block = starts_line && at == number.length() &&
                               (at == 0 ? is_among("#>+-*=") : is_among(".)")) &&
                               (at == 0 || character_at(text, at + 1) <= ' ');
      if (opens_block || (c == '|' && is_table_cell) || (c == '&' && entity_length(text, at) > 0) ||
          (c == '(' && at == 0 && output.ends_with(']')) ||
          (is_among("*_[]<`~\\") && !is_inner_underscore && literal.find(c) == std::string::npos))
        output += '\\';
      output += c;
    }
  }

  std::string operator()(std::span<const TargetText> translations) const {
    using enum InlineContent::Kind;
    std::string output;
    bool starts_line = !is_table_cell;
    std::vector<std::size_t> opened_at;
    bool needs_space = false;  // Emphasis that ends in punctuation does not close before a letter.
    for (const InlineContent::Piece& piece : content.pieces_of(translations[0].text)) {
      if (std::exchange(needs_space, false) && is_word_character(character_at(piece.text, 0)))
        output += ' ';
      append(piece.text, starts_line, output);
      starts_line = starts_line && piece.text.empty();
      if (piece.code == InlineContent::kNone) continue;
      const InlineContent::Code& code = content.codes()[piece.code];
      if (code.kind == start) opened_at.push_back(output.size());
      if (code.bytes.starts_with('[') && output.ends_with('!'))
        output.insert(output.size() - 1, "\\");
      output += code.bytes;
      if (!code.bytes.empty()) starts_line = code.bytes.find('\n') != std::string::npos;
      if (code.kind != end) continue;
      if (!code.bytes.starts_with(']')) {
        mend_emphasis(opened_at.back(), code.bytes.size(), output);
        needs_space =
            output.ends_with(code.bytes) &&
            !is_word_character(character_before(output, output.find_last_not_of("*~") + 1));
      }
      opened_at.pop_back();
    }
    return output;
  }

  // Emphasis that ends the output must hold more than punctuation, and must touch its first and
  // last word. It is joined to the same emphasis right before it.
  static void mend_emphasis(std::size_t begin, std::size_t mark_size, std::string& output) {
    const std::string mark = output.substr(output.size() - mark_size);
    const std::string inside =
        output.substr(begin + mark_size, output.size() - begin - 2 * mark_size);
    const TextSpan words = trimmed(inside, {0, inside.size()});
    output.resize(begin);
    if (inside.find_first_not_of(" .,;:!?") == std::string::npos) {
      output += inside;
      return;
    }
    output += inside.substr(0, words.begin);
    const std::size_t last_marks = output.find_last_not_of(mark[0]) + 1;
    const char32_t before = character_before(output, last_marks);
    if (output.size() - last_marks == mark_size && is_word_character(before))
      output.resize(last_marks);
    else
      output += (last_marks == output.size() && is_word_character(before) &&
                         !is_word_character(character_at(inside, words.begin))
                     ? " "
                     : "") +
                mark;
    output += std::string(words.of(inside)) + mark + inside.substr(words.end);
  }
};

// The syntax between two texts is found from both ends: what closes a span follows the first text,
// and what opens one precedes the second.
class MarkdownInlines {
 public:
  explicit MarkdownInlines(std::string_view markdown) : markdown_(markdown) {}

  // False if the syntax is not where it should be.
  bool read(std::span<const MarkdownEvent> events) {
    for (const MarkdownEvent& event : events) {
      if (event.type == Type::enter || event.type == Type::soft_break ||
          event.type == Type::hard_break) {
        pending_.push_back(event);
      } else if (event.type == Type::leave) {
        if (!leave(event.span)) return false;
      } else {
        if (!reach(event.source.begin)) return false;
        add_located(event);
        span.end = event.source.end;
      }
    }
    return true;
  }

  MarkdownWriter writer;
  TextSpan span{kNowhere, kNowhere};

 private:
  using Type = MarkdownEvent::Type;
  using Span = MarkdownEvent::Span;
  using enum InlineContent::Kind;
  static constexpr std::size_t kNowhere = -1;

  struct Open {
    std::size_t code;
    std::size_t text_begin;
  };

  std::string bytes(TextSpan part) const { return std::string(part.of(markdown_)); }

  // The size of the opening syntax that ends at `at`, or zero.
  std::size_t opener_before(std::size_t at, Span kind) const {
    const std::string_view before = markdown_.substr(0, at);
    const auto first_of = [&](std::initializer_list<std::string_view> marks) {
      const auto* found = std::ranges::find_if(
          marks, [&](std::string_view mark) { return before.ends_with(mark); });
      return found != marks.end() ? found->size() : 0;
    };
    if (kind == Span::emphasis) return first_of({"*", "_"});
    if (kind == Span::strong) return first_of({"**", "__"});
    return kind == Span::strikethrough ? first_of({"~~", "~"})
                                       : first_of({kind == Span::image ? "![" : "["});
  }

  // Adds all that lies between the last event and the text at `at`.
  bool reach(std::size_t at) {
    std::size_t gap_end = at;
    if (span.end != at && character_before(markdown_, at) == '\\')
      --gap_end;  // An escaped character.
    is_escaped_ = gap_end < at;
    std::vector<std::pair<TextSpan, Span>> openers;
    for (; !pending_.empty() && pending_.back().type == Type::enter; pending_.pop_back()) {
      const std::size_t size = opener_before(gap_end, pending_.back().span);
      if (size == 0) return false;
      openers.insert(openers.begin(), {{gap_end - size, gap_end}, pending_.back().span});
      gap_end -= size;
    }
    if (span.begin == kNowhere) span = {gap_end, gap_end};
    if (gap_end < span.end || std::ranges::count(pending_, Type::enter, &MarkdownEvent::type) > 0)
      return false;

    if (pending_.size() == 1 && pending_[0].type == Type::soft_break && !has_empty_span_)
      writer.content.add_text(" ");
    else if (gap_end > span.end)
      writer.content.add({pending_.empty() ? mark : boundary, bytes({span.end, gap_end})});
    pending_.clear();
    has_empty_span_ = false;
    for (const auto& [syntax, kind] : openers) {
      if (kind == Span::image || (kind == Span::link && follows_link_))
        writer.content.add({boundary});
      // Only asterisks make emphasis inside a word, where the translation may put it.
      open_.push_back({writer.content.add({start, replaced(bytes(syntax), "_", "*")}), syntax.end});
    }
    return true;
  }

  bool leave(Span kind) {
    if (!pending_.empty() && pending_.back().type == Type::enter) {  // It stays in a gap, whole.
      pending_.pop_back();
      has_empty_span_ = true;
      return true;
    }
    if (open_.empty() || !pending_.empty() || has_empty_span_) return false;
    const Open open = open_.back();
    open_.pop_back();
    std::string syntax = writer.content.codes()[open.code].bytes;
    if (kind == Span::link || kind == Span::image) {
      if (character_at(markdown_, span.end) != ']') return false;
      const TextSpan target{span.end + 1,
                            span.end + 1 + link_target_length(markdown_, span.end + 1)};
      // A link whose text is its label needs that label, once the text is translated.
      const bool has_target = target.size() > 0 && bytes(target) != "[]";
      syntax = "]" + (has_target ? bytes(target) : "[" + bytes({open.text_begin, span.end}) + "]");
      span.end = target.end;
    } else {
      if (replaced(markdown_.substr(span.end, syntax.size()), "_", "*") != syntax) return false;
      span.end += syntax.size();
    }
    writer.content.add({end, std::move(syntax), /*keeps_order=*/false, open.code});
    if (kind == Span::image) writer.content.add({boundary});
    follows_link_ = follows_link_ || kind == Span::link;
    return true;
  }

  void add_located(const MarkdownEvent& event) {
    const std::string text = bytes(event.source);
    if (event.type == Type::tag) {
      writer.content.add(
          {to_lower(text).starts_with("<br") ? boundary : mark, text, /*keeps_order=*/true});
    } else if (event.type == Type::code ||
               (event.type == Type::entity && entity_text(text).empty())) {
      writer.content.add({placeholder, text});
    } else if (event.type == Type::entity) {
      writer.content.add_text(entity_text(text));
    } else {
      add_prose(text);
    }
    follows_link_ = follows_link_ && !has_letter(text);
  }

  // Footnotes, a heading's anchor and maths, such as [^1], {#top} and $x$, are text to the parser.
  static std::optional<InlineContent::Code> extension_at(std::string_view text, std::size_t at) {
    if (SyntaxCursor c(text, at);
        c.take("[") && c.take_one_of("^!") && c.take_name("-_") && c.take("]")) {
      const bool opens_block = c.take(":") || text[at + 1] == '!';
      return {{opens_block ? boundary : mark, std::string(c.taken())}};
    }
    if (SyntaxCursor c(text, at);
        c.take("{") && c.take_one_of("#.:") && c.take_until("{}") && c.take("}"))
      return {{boundary, std::string(c.taken())}};
    if (const std::size_t length = maths_length(text, at); length > 0)
      return {{placeholder, std::string(text.substr(at, length))}};
    return std::nullopt;
  }

  void add_prose(std::string_view text) {
    std::size_t done = 0;
    for (std::size_t at = is_escaped_ ? 1 : 0; at < text.size(); ++at) {
      if (const std::optional<InlineContent::Code> code = extension_at(text, at)) {
        writer.content.add_text(TextSpan{done, at}.of(text));
        writer.content.add(*code);
        done = at + code->bytes.size();
        at = done - 1;
      } else if (std::ispunct(std::uint8_t(text[at])) != 0 &&
                 writer.literal.find(text[at]) == std::string::npos) {
        writer.literal += text[at];
      }
    }
    writer.content.add_text(text.substr(done));
  }

  std::string_view markdown_;
  std::vector<MarkdownEvent> pending_;  // Those since the last text.
  std::vector<Open> open_;
  bool has_empty_span_ = false;
  bool follows_link_ = false;
  bool is_escaped_ = false;
};

bool edit_as_one_text(std::span<const MarkdownEvent> events, bool is_table_cell, EditedCopy& copy) {
  MarkdownInlines inlines(copy.original());
  if (!inlines.read(events)) return false;
  if (!inlines.writer.content.has_words()) return true;
  inlines.writer.is_table_cell = is_table_cell;
  std::vector<SourceText> texts = {{inlines.writer.content.text()}};
  copy.replace(inlines.span, std::move(texts), std::move(inlines.writer));
  return true;
}

}  // namespace

// Where the syntax cannot be traced, each piece of text is translated in its place.
void edit_markdown_inlines(std::span<const MarkdownEvent> events, bool is_table_cell,
                           EditedCopy& copy) {
  if (edit_as_one_text(events, is_table_cell, copy)) return;
  for (const MarkdownEvent& event : events)
    if (event.type == MarkdownEvent::Type::text) edit_as_one_text({&event, 1}, is_table_cell, copy);
}

}  // namespace onmt
