// Placeholders of format strings and templates, and addresses.
#include <unicode/uchar.h>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

// {name}, {0:>8}, {{ name }}, { $name }, {% if x %}, {count, plural, ...}; but not {some words}.
std::size_t braces_length(std::string_view text, std::size_t at) {
  constexpr int kDeepest = 5;  // The limit also keeps the time linear for a text of open braces.
  SyntaxCursor cursor(text, at);
  if (!cursor.take("{")) return 0;
  SyntaxCursor start = cursor;
  const bool may_have_spaces = start.take_one_of("{%") || start.take(" $") || start.take(" -") ||
                               (start.take_name("_") && start.take_one_of(",:"));
  for (int depth = 1; depth > 0;) {
    cursor.take_until(may_have_spaces ? "{}" : "{} \n<");
    if (cursor.take("}"))
      --depth;
    else if (!cursor.take("{") || ++depth > kDeepest)
      return 0;
  }
  return cursor.length();
}

// $NAME, $NAME$, $(NAME); but not a price.
std::size_t dollar_length(std::string_view text, std::size_t at) {
  SyntaxCursor cursor(text, at + 1);
  if (cursor.take("(")) return cursor.take_name("_") && cursor.take(")") ? 1 + cursor.length() : 0;
  if (!cursor.take_letter() && !cursor.take("_")) return 0;
  cursor.take_name("_");
  if (SyntaxCursor next = cursor; next.take("$") && next.peek() != '{') cursor = next;
  return 1 + cursor.length();
}

// printf's flags, width, precision, size and conversion. The space flag is left out, because it
// would match "50% sure".
bool take_conversion(SyntaxCursor& cursor) {
  constexpr std::string_view kConversions = "diouxXeEfFgGaAcsSpr@";
  cursor.take_all_of("-+#'");
  cursor.take_all_of("0123456789*");
  if (cursor.take(".")) cursor.take_all_of("0123456789*");
  if (cursor.take("<PRI")) return cursor.take_name() && cursor.take(">");
  if (SyntaxCursor sized = cursor;
      sized.take_all_of("hlLqjzt") && sized.take_one_of(kConversions)) {
    cursor = sized;
    return true;
  }
  return cursor.take_one_of(kConversions);
}

struct PercentSign {
  std::size_t length = 0;
  bool is_unnumbered = false;
};

PercentSign percent_sign(std::string_view text, std::size_t at) {
  const SyntaxCursor start(text, at + 1);
  if (start.peek() == '%') return {2};
  if (SyntaxCursor c = start; c.take("(") && c.take_name("_.") && c.take(")") && take_conversion(c))
    return {1 + c.length()};
  if (SyntaxCursor c = start;
      c.take_all_of(SyntaxCursor::kDigits) && c.take("$") && take_conversion(c))
    return {1 + c.length()};
  // After a number, % means per cent, as in "5%ige" and "10%-20%".
  const bool follows_number = at > 0 && SyntaxCursor::is_digit(text[at - 1]);
  if (SyntaxCursor c = start;
      !follows_number && c.take_all_of(SyntaxCursor::kCapitals) && c.length() > 1) {
    c.take_name("_");  // %PRODUCTNAME, %PATH%
    c.take("%");
    return {1 + c.length()};
  }
  if (SyntaxCursor c = start;
      take_conversion(c) && !(follows_number && SyntaxCursor::is_letter(c.peek())))
    return {1 + c.length(), true};
  SyntaxCursor c = start;
  c.take("L");
  if (c.take_all_of(SyntaxCursor::kDigits)) return {1 + c.length()};  // Qt's
  c = start;
  if (!follows_number && c.take_letter() && !SyntaxCursor::is_letter(c.peek())) return {2};  // %Y
  return {};
}

std::size_t url_length(std::string_view text, std::size_t at) {
  SyntaxCursor scheme(text, at);
  if (!scheme.take("www.") && !scheme.take("mailto:") &&
      !(scheme.take_name() && scheme.take("://")))
    return 0;
  const std::size_t body = at + scheme.length();
  std::size_t end = body;
  for (int brackets = 0; end < text.size();) {
    const std::string_view rest = text.substr(end);
    const char32_t c = character_at(text, end);
    brackets += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    // Chinese or Japanese prose may follow without a space, so it counts only after / or =.
    const char32_t previous = character_before(text, end);
    const bool is_prose = is_cjk(c) && !is_cjk(previous) && previous != '/' && previous != '=';
    if (brackets < 0 || c <= ' ' || c == '<' || c == '>' || c == '"' || is_prose ||
        (c >= 0x80 && u_isalnum(UChar32(c)) == 0 && !is_word_character(c)) ||
        (c == '&' &&
         is_listed(rest.substr(0, entity_length(rest, 0)), " &lt; &gt; &quot; &nbsp; ")))
      break;
    end += first_character(rest).size();
  }
  while (end > body && std::string_view(".,;:!?'*").find(text[end - 1]) != std::string_view::npos)
    --end;
  return end > body ? end - at : 0;
}

std::size_t email_length(std::string_view text, std::size_t at) {
  constexpr std::string_view kInLocalPart = "._+-";
  if (at > 0 && kInLocalPart.find(text[at - 1]) != std::string_view::npos) return 0;
  SyntaxCursor cursor(text, at);
  if (!cursor.take_name(kInLocalPart) || !cursor.take("@") || !cursor.take_name("-")) return 0;
  std::size_t length = 0;
  while (cursor.take(".") && cursor.take_name("-")) length = cursor.length();
  return length;
}

}  // namespace

std::size_t placeholder_length(std::string_view text, std::size_t at) {
  const char sign = text[at];
  if (sign == '$' || sign == '%' || sign == '#')
    if (const std::size_t braces = braces_length(text, at + 1); braces > 0) return 1 + braces;
  if (sign == '$') return dollar_length(text, at);
  return sign == '%' ? percent_sign(text, at).length : braces_length(text, at);
}

bool holds_unnumbered_placeholder(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('%', at)) != std::string_view::npos;) {
    const PercentSign sign = percent_sign(text, at);
    if (sign.is_unnumbered) return true;
    at += std::max<std::size_t>(sign.length, 1);
  }
  return text.find("{}") != std::string_view::npos || text.find("{:") != std::string_view::npos;
}

std::size_t address_length(std::string_view text, std::size_t at) {
  if (std::uint8_t(text[at]) >= 0x80 || !is_word_character(character_at(text, at)) ||
      is_inside_word(text, at))
    return 0;
  const std::size_t url = url_length(text, at);
  return url > 0 ? url : email_length(text, at);
}

}  // namespace onmt
