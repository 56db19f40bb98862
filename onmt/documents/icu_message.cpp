#include "onmt/documents/icu_message.h"

#include <unicode/messagepattern.h>

#include "onmt/base/unicode.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {

std::vector<MessageSyntax> icu_message_syntax(std::string_view text, std::size_t at) {
  const std::string_view message = text.substr(at, braces_length(text, at));
  if (message.find("plural") == std::string_view::npos &&
      message.find("select") == std::string_view::npos)
    return {};
  UErrorCode status = U_ZERO_ERROR;
  const icu::MessagePattern pattern(icu::UnicodeString::fromUTF8(message), nullptr, status);
  if (U_FAILURE(status) != 0) return {};

  std::vector<std::size_t> offsets;  // In bytes, for each of ICU's UTF-16 units.
  for_each_character(message, [&](std::string_view character) {
    offsets.insert(offsets.end(), character.size() == 4 ? 2 : 1, character.data() - text.data());
  });
  offsets.push_back(at + message.size());

  std::vector<MessageSyntax> syntax;
  std::size_t begin = at;
  std::string_view selector;
  for (int i = 1; i + 1 < pattern.countParts(); ++i) {  // The outer two are the whole message.
    const icu::MessagePattern::Part& part = pattern.getPart(i);
    const TextSpan span{offsets[part.getIndex()], offsets[part.getLimit()]};
    const UMessagePatternPartType type = part.getType();
    const bool has_branches = part.getArgType() > UMSGPAT_ARG_TYPE_CHOICE;
    if (part.getArgType() == UMSGPAT_ARG_TYPE_CHOICE) return {};
    if (type == UMSGPAT_PART_TYPE_ARG_SELECTOR) selector = span.of(text);
    if (type == UMSGPAT_PART_TYPE_REPLACE_NUMBER)
      syntax.push_back({span, selector == "one" || selector == "=1"    ? "1"
                              : selector == "two" || selector == "few" ? "2"
                                                                       : "5"});
    else if (type == UMSGPAT_PART_TYPE_MSG_LIMIT ||
             (type == UMSGPAT_PART_TYPE_ARG_START && has_branches))
      begin = span.begin;
    else if (type == UMSGPAT_PART_TYPE_MSG_START ||
             (type == UMSGPAT_PART_TYPE_ARG_LIMIT && has_branches))
      syntax.push_back({{begin, span.end}});
  }
  return syntax;
}

}  // namespace onmt
