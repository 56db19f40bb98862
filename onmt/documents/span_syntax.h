// Recognises tags, entities, placeholders and addresses. Each *_length function returns the length
// of the one that starts at byte `at`, or zero.
#pragma once

#include <string>
#include <string_view>

namespace onmt {

// A start, end or empty tag.
std::size_t tag_length(std::string_view text, std::size_t at);
// The element's name, in lower case.
std::string tag_name(std::string_view tag);

std::size_t entity_length(std::string_view text, std::size_t at);
// The character that an entity stands for; empty unless the entity is a common one.
std::string entity_text(std::string_view entity);

// {name}, {0:>8}, {{ name }}, { $name }, {% if x %}, {count, plural, ...}; but not {some words}.
std::size_t braces_length(std::string_view text, std::size_t at);
// The doubtful ones have another sense in prose, such as $1.
std::size_t placeholder_length(std::string_view text, std::size_t at, bool takes_doubtful = false);
// Whether the text has a placeholder such as %s or {}, which gets its value by position.
bool holds_unnumbered_placeholder(std::string_view text);

// Whether a whole message is data: "icon.png", "/home", "en-US", "YYYY-MM-DD", a UUID, "M12,2 L3".
bool is_identifier(std::string_view text);

// A whole number and the symbol of its unit, with a no-break space between them.
std::size_t measure_length(std::string_view text, std::size_t at);

// A URL or an e-mail address, without the punctuation that follows it.
std::size_t address_length(std::string_view text, std::size_t at);

// A position in a text, which moves forward over what it matches.
class SyntaxCursor {
 public:
  static constexpr std::string_view kDigits = "0123456789";
  static constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  static constexpr std::string_view kSpaces = " \t\r\n";

  static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }

  SyntaxCursor(std::string_view text, std::size_t at) : text_(text), start_(at), at_(at) {}

  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  std::size_t length() const { return at_ - start_; }
  std::string_view taken() const { return text_.substr(start_, length()); }

  // Each take function returns whether the cursor moved.
  bool take(std::string_view literal) {
    return text_.substr(at_).starts_with(literal) && advance(literal.size());
  }
  bool take_one_of(std::string_view set) {
    return set.find(peek()) != std::string_view::npos && advance(1);
  }
  bool take_all_of(std::string_view set) {
    return advance(std::min(text_.find_first_not_of(set, at_), text_.size()) - at_);
  }
  bool take_until(std::string_view set) {
    return advance(std::min(text_.find_first_of(set, at_), text_.size()) - at_);
  }
  bool take_letter() { return is_letter(peek()) && advance(1); }
  // ASCII letters and digits, and any of `others`.
  bool take_name(std::string_view others = "") {
    const std::size_t before = at_;
    while (take_letter() || take_one_of(kDigits) || take_one_of(others)) {
    }
    return at_ > before;
  }

 private:
  bool advance(std::size_t bytes) {
    at_ += bytes;
    return bytes > 0;
  }

  std::string_view text_;
  std::size_t start_;
  std::size_t at_;
};

}  // namespace onmt
