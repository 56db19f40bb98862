#include "onmt/documents/format_string.h"

#include <unicode/regex.h>

#include <array>
#include <memory>
#include <utility>

#include <algorithm>
#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

struct DirectiveSyntax {
  std::string_view languages;  // As in gettext's flags, without "-format".
  const char* pattern;         // Group 1 matches if the directive names or numbers its argument.
  std::string_view doubled;
};

constexpr auto kDirectiveSyntaxes = std::to_array<DirectiveSyntax>({
    {" awk c d elisp gfc-internal go javascript librep lua modula2 object-pascal objc python ruby "
     "tcl ",
     R"(%(?:(\d+[$:]|\((?:[^()]|\([^()]*+\))*+\)|\[\d+\]|<(?!PRI)\w+>)?[-+ #0'I,]*+)"
     R"((?:\*(?:\d+\$)?|\d++)?(?:\.(?:\*(?:\d+\$)?|\d*+))?)"
     R"((?:<PRI\w+>|(?:[hlLqjzZt]|w\d+){0,2}[a-zA-Z@])|\{\w+\}))",
     "%"},
    {" gcc-internal ", R"(%(?:[<>'{}]|(\d+\$)?[qlwz+#]*(?:\.[*\d$]++)?[a-zA-Z@]))", "%"},
    // Its %< repeats the argument before, so all keep their order.
    {" java-printf ", R"(%(?:\d+\$|<)?[-+ #0,(]*+[\d.]*+[tT]?[a-zA-Z])", "%"},
    {" perl ", R"(%(\d+\$)?[-+ #0]*+[*\d$v.]*+(?:ll|[hlLqV])?[a-zA-Z])", "%"},
    {" php ", R"(%(\d+\$)?(?:[-+ 0]|'.)*+[\d.]*+l?[a-zA-Z])", "%"},
    {" boost ",
     R"(%(?:(\d+%|\d+\$[-+ #0-9.]*+[a-zA-Z]|\|\d+\$[^|]*+\|)|\|[^|]*+\||[-+ #0-9.]*+[a-zA-Z]))",
     "%"},
    {" qt qt-plural kde kde-kuit ", R"(%L?(\d\d?|n))", ""},
    {" smalltalk ycp ", R"(%([1-9]))", "%"},
    {" c++ csharp python-brace rust ", R"(\{(\w[^{}:!]*+)?(?:[^{}]|\{[^{}]*+\})*+\})", "{}"},
    {" java ", R"(\{(\d+)(?:[^{}]|\{[^{}]*+\})*+\}|'[^'{}]*+[{}][^']*+'?)", "'"},
    {" lisp scheme ", R"(~(?:[-+\d,vV#]|'.)*+[:@]{0,2}(?:/[^/]*+/|[^~]))", "~"},
});

// The index of the first syntax that the flags name, or -1.
int syntax_named_by(std::string_view flags) {
  int found = -1;
  for_each_part(replaced(replaced(flags, " ", ""), "possible-", ""), ',',
                [&](std::string_view flag) {
                  if (found >= 0 || !flag.ends_with("-format")) return;
                  for (int i = 0; i < std::ssize(kDirectiveSyntaxes); ++i)
                    if (is_listed(flag.substr(0, flag.rfind('-')), kDirectiveSyntaxes[i].languages))
                      found = i;
                });
  return found;
}

icu::RegexMatcher& directive_matcher(int syntax, UErrorCode& status) {
  thread_local std::array<std::unique_ptr<icu::RegexMatcher>, kDirectiveSyntaxes.size()> matchers;
  if (!matchers[syntax])
    matchers[syntax] =
        std::make_unique<icu::RegexMatcher>(kDirectiveSyntaxes[syntax].pattern, 0, status);
  return *matchers[syntax];
}

}  // namespace

FormatString::FormatString(std::string_view message, std::string_view flags) : flags_(flags) {
  const int syntax = syntax_named_by(flags);
  if (syntax < 0) {
    content_.add_text(message);
    return;
  }
  doubled_ = kDirectiveSyntaxes[syntax].doubled;
  UErrorCode status = U_ZERO_ERROR;
  icu::RegexMatcher& matcher = directive_matcher(syntax, status);
  const icu::LocalUTextPointer text(
      utext_openUTF8(nullptr, message.data(), std::ssize(message), &status));
  require(U_SUCCESS(status) != 0, "a directive's pattern: {}", u_errorName(status));
  matcher.reset(text.getAlias());

  std::string plain;
  const auto add_code = [&](std::string_view bytes, bool keeps_order) {
    content_.add_text(std::exchange(plain, ""));
    content_.add({InlineContent::Kind::placeholder, std::string(bytes), keeps_order});
    return bytes.size();
  };
  for (std::size_t at = 0; at < message.size();) {
    const char c = message[at];
    if (doubled_.find(c) != std::string_view::npos &&
        character_at(message, at + 1) == char32_t(c)) {
      if (c == '%' || c == '\'')  // These two are a part of the text, which the model should read.
        plain += c;
      else
        add_code(message.substr(at, 2), /*keeps_order=*/false);
      at += 2;
    } else if ((c == '%' || c == '{' || c == '~' || c == '\'') &&
               matcher.lookingAt(Index(at), status) != 0) {
      const bool is_numbered = matcher.groupCount() > 0 && matcher.start64(1, status) >= 0;
      at += add_code(message.substr(at, matcher.end64(status) - at), !is_numbered);
    } else {
      plain += message[at++];
    }
  }
  content_.add_text(plain);
}

std::multiset<std::string> FormatString::directives() const {
  std::multiset<std::string> found;
  for (const InlineContent::Code& code : content_.codes())
    found.insert(code.bytes.substr(std::max<std::size_t>(code.bytes.find('$') + 1, 1)));
  return found;
}

bool FormatString::admits(std::string_view translation, bool may_omit) const {
  const FormatString other(translation, flags_);
  const std::multiset<std::string> own = directives(), others = other.directives();
  return other.restored(other.content_.text()) == translation &&
         (may_omit ? std::ranges::includes(own, others) : own == others);
}

std::string FormatString::restored(std::string_view translation) const {
  return content_.restored(translation, [&](std::string_view text, std::string& output) {
    for (const char c : text) output.append(doubled_.find(c) != std::string_view::npos ? 2 : 1, c);
  });
}

}  // namespace onmt
