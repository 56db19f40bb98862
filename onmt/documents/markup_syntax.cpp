// Tags and character entities of HTML and XML.
#include <charconv>
#include <map>

#include "onmt/base/unicode.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

bool take_attribute(SyntaxCursor& cursor) {
  if (!cursor.take_name("-_:.@%${}")) return false;
  cursor.take_all_of(SyntaxCursor::kSpaces);
  if (!cursor.take("=")) return true;
  cursor.take_all_of(SyntaxCursor::kSpaces);
  for (const std::string_view quote : {"\"", "'"})
    if (cursor.take(quote)) {
      cursor.take_until(quote);
      return cursor.take(quote);
    }
  return cursor.take_until(" \t\r\n<>");
}

std::string numbered_character(std::string_view digits) {
  const bool is_hexadecimal = digits.starts_with('x') || digits.starts_with('X');
  std::uint32_t code = 0;
  std::from_chars(digits.data() + (is_hexadecimal ? 1 : 0), digits.data() + digits.size(), code,
                  is_hexadecimal ? 16 : 10);
  const bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  std::string text;
  if (!is_control && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF)) append_utf8(code, text);
  return text;
}

}  // namespace

std::size_t tag_length(std::string_view text, std::size_t at) {
  SyntaxCursor cursor(text, at);
  if (!cursor.take("<")) return 0;
  if (cursor.take_one_of("!?")) {  // A document type or a processing instruction.
    if (!cursor.take_letter()) return 0;
    cursor.take_until("<>");
    return cursor.take(">") ? cursor.length() : 0;
  }
  cursor.take("/");
  if (!cursor.take_name("-_:.")) return 0;
  // Some translation libraries number their tags, as in <0>; but "<3 and x>" is not a tag.
  const bool has_attributes = SyntaxCursor::is_letter(tag_name(cursor.taken())[0]);
  if (has_attributes && cursor.peek() == '@') return 0;  // An e-mail address.
  // Without a limit, each "<" inside the values of an unclosed tag would scan to the text's end.
  constexpr int kMaxAttributes = 64;
  for (int attributes = 0; attributes <= kMaxAttributes; ++attributes) {
    cursor.take_all_of(SyntaxCursor::kSpaces);
    if (cursor.take(">") || cursor.take("/>"))
      return has_attributes || SyntaxCursor::is_digit(tag_name(cursor.taken())[0]) ? cursor.length()
                                                                                   : 0;
    if (!has_attributes || !take_attribute(cursor)) return 0;
  }
  return 0;
}

std::string tag_name(std::string_view tag) {
  SyntaxCursor cursor(tag, tag.starts_with("</") ? 2 : 1);
  cursor.take_name("-_:.");
  return to_lower(cursor.taken());
}

std::size_t entity_length(std::string_view text, std::size_t at) {
  SyntaxCursor cursor(text, at);
  if (!cursor.take("&") || !(cursor.take("#") || cursor.take_letter())) return 0;
  return cursor.take_name() && cursor.take(";") ? cursor.length() : 0;
}

std::string entity_text(std::string_view entity) {
  static const std::map<std::string_view, std::string_view> named = {
      {"amp", "&"},   {"lt", "<"},     {"gt", ">"},     {"quot", "\""},   {"apos", "'"},
      {"nbsp", " "},  {"ensp", " "},   {"emsp", " "},   {"thinsp", " "},  {"ndash", "–"},
      {"mdash", "—"}, {"hellip", "…"}, {"lsquo", "‘"},  {"rsquo", "’"},   {"ldquo", "“"},
      {"rdquo", "”"}, {"bdquo", "„"},  {"laquo", "«"},  {"raquo", "»"},   {"euro", "€"},
      {"pound", "£"}, {"szlig", "ß"},  {"aelig", "æ"},  {"AElig", "Æ"},   {"oelig", "œ"},
      {"OElig", "Œ"}, {"oslash", "ø"}, {"Oslash", "Ø"}, {"shy", "\u00AD"}};
  static const std::map<std::string_view, std::string_view> accents = {
      {"grave", "\u0300"}, {"acute", "\u0301"}, {"circ", "\u0302"},  {"tilde", "\u0303"},
      {"uml", "\u0308"},   {"ring", "\u030A"},  {"caron", "\u030C"}, {"cedil", "\u0327"}};
  const std::string_view name = entity.substr(1, entity.size() - 2);
  if (name.starts_with('#')) return numbered_character(name.substr(1));
  if (named.contains(name)) return std::string(named.at(name));
  if (!accents.contains(name.substr(1))) return "";
  return to_nfc(name[0] + std::string(accents.at(name.substr(1))));
}

}  // namespace onmt
