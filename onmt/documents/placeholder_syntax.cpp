// Placeholders of format strings and templates, and addresses.
#include <unicode/uchar.h>

#include <algorithm>
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

// $NAME, $NAME$, $(NAME), i18next's $t(key); but not a price.
std::size_t dollar_length(std::string_view text, std::size_t at) {
  SyntaxCursor cursor(text, at + 1);
  if (SyntaxCursor c = cursor; c.take("t(") && c.take_until("()\n") && c.take(")"))
    return 1 + c.length();
  if (cursor.take("(")) return cursor.take_name("_") && cursor.take(")") ? 1 + cursor.length() : 0;
  if (!cursor.take_letter() && !cursor.take("_")) return 0;
  cursor.take_name("_");
  if (SyntaxCursor next = cursor; next.take("$") && next.peek() != '{') cursor = next;
  return 1 + cursor.length();
}

// Code between backticks; but not the apostrophes or quotation marks that some type so.
std::size_t backticks_length(std::string_view text, std::size_t at) {
  const char32_t before = character_before(text, at);
  SyntaxCursor cursor(text, at + 1);
  return !is_word_character(before) && before != '`' && cursor.peek() != ' ' &&
                 cursor.take_until("`'\n") && !cursor.taken().ends_with(' ') && cursor.take("`")
             ? 1 + cursor.length()
             : 0;
}

// The $1 of browser extensions, Laravel's :name, and Vue's @:key.name.
std::size_t doubtful_length(std::string_view text, std::size_t at) {
  SyntaxCursor cursor(text, at);
  if (cursor.take("@:")) {
    std::size_t length = 0;
    for (bool goes_on = true; goes_on && cursor.take_name("_-"); goes_on = cursor.take("."))
      length = cursor.length();
    return length;
  }
  if (cursor.take(":")) {
    const char32_t before = character_before(text, at);
    const bool starts_word = !is_word_character(before) && before != ':';
    return starts_word && cursor.take_letter() && cursor.take_name("_") ? cursor.length() : 0;
  }
  if (!cursor.take("$") || !cursor.take_one_of("123456789")) return 0;
  cursor.take_one_of(".,");
  return SyntaxCursor::is_digit(cursor.peek()) ? 0 : 2;
}

// printf's flags, width, precision, size and conversion. The space flag is left out, because it
// would match "50% sure".
bool take_conversion(SyntaxCursor& cursor) {
  constexpr std::string_view kConversions = "diouxXeEfFgGaAcsSpr@";
  cursor.take_all_of("-+#'");
  if (SyntaxCursor grouped = cursor; grouped.take(",d") || grouped.take(",."))
    cursor.take(",");  // Java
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
  if (SyntaxCursor c = start; c.take("#@") && c.take_name("_") && c.take("@"))  // Apple's plurals
    return {1 + c.length()};
  if (SyntaxCursor c = start; c.take("<") && !c.take("PRI") && c.take_name("_") && c.take(">") &&
                              take_conversion(c))  // Ruby
    return {1 + c.length()};
  // After a number, % means per cent, as in "5%ige" and "10%-20%".
  const bool follows_number = is_digit(character_before(text, at)) ||
                              (character_before(text, at) == ' ' &&
                               is_digit(character_before(text, at - 1)) && start.peek() == 'i');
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

std::size_t braces_length(std::string_view text, std::size_t at) {
  constexpr int kDeepest = 9;  // The limit also keeps the time linear for a text of open braces.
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

std::size_t placeholder_length(std::string_view text, std::size_t at, bool takes_doubtful) {
  if (const std::size_t length = takes_doubtful ? doubtful_length(text, at) : 0) return length;
  const char sign = text[at];
  if (sign == '$' || sign == '%' || sign == '#')
    if (const std::size_t braces = braces_length(text, at + 1); braces > 0) return 1 + braces;
  if (sign == '`') return backticks_length(text, at);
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

bool is_identifier(std::string_view text) {
  const auto has_only = [&](std::string_view others) {
    SyntaxCursor cursor(text, 0);
    return cursor.take_name(others) && cursor.length() == text.size();
  };
  const auto has = [&](std::string_view set) {
    return text.find_first_of(set) < text.find_last_not_of(".:");
  };
  const auto is_capital = [&](std::size_t at) { return std::isupper(std::uint8_t(text[at])) != 0; };
  const bool has_word = std::ranges::adjacent_find(text, [](char a, char b) {
                          return SyntaxCursor::is_letter(a) && SyntaxCursor::is_letter(b);
                        }) != text.end();
  if (has(SyntaxCursor::kDigits) && !has_word) return has_only(" ,.:+-");
  if (!has_only("_-./#:")) return false;
  const bool is_locale = text.size() == 5 && text[2] == '-' && !is_capital(0) && is_capital(4);
  const bool is_date_format = text.find_first_not_of("YyMDdHhmsS-/:.") == std::string_view::npos;
  return has("_.#") || (has("/") && !is_capital(0)) || is_locale ||
         (is_date_format && has("-/:")) ||
         (has(SyntaxCursor::kDigits) && std::ranges::count(text, '-') > 2);
}

std::size_t measure_length(std::string_view text, std::size_t at) {
  if (!SyntaxCursor::is_digit(text[at])) return 0;
  const char32_t before = character_before(text, at);
  if (is_word_character(before) || before == '.' || before == ',' || before == 0xA0 ||
      before == 0x202F)
    return 0;
  SyntaxCursor number(text, at);
  number.take_all_of(SyntaxCursor::kDigits);
  if (!number.take("\u00A0") && !number.take("\u202F")) return 0;
  SyntaxCursor unit(text, at + number.length());
  unit.take_name("/");
  const std::size_t length = number.length() + unit.length();
  return is_listed(
             unit.taken(),
             " mm cm m km km/h mg g kg ml l ms s W kW kWh V Hz kHz MHz GHz kB KB MB GB TB px ") &&
                 !is_inside_word(text, at + length)
             ? length
             : 0;
}

std::size_t address_length(std::string_view text, std::size_t at) {
  if (std::uint8_t(text[at]) >= 0x80 || !is_word_character(character_at(text, at)) ||
      is_inside_word(text, at))
    return 0;
  const std::size_t url = url_length(text, at);
  return url > 0 ? url : email_length(text, at);
}

}  // namespace onmt
