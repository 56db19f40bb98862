// Lists the texts and tags of HTML in the order of their bytes, with what the parser knows of each.
#pragma once

#include <string>
#include <vector>

#include "onmt/documents/inline_content.h"
#include "onmt/documents/sentence.h"

namespace onmt {

struct HtmlAttribute {
  TextSpan span;  // Of the value, with any quotation marks.
  std::string value;
  bool is_language = false;  // The page's lang. Otherwise the value is text to translate.
};

struct HtmlToken {
  TextSpan span;
  // A boundary is a block's tag, or a whole block that must not be translated.
  InlineContent::Kind kind = InlineContent::Kind::mark;
  std::string text;         // Decoded. If this is not empty, the token is text.
  std::size_t element = 0;  // The same number for a start tag and its end tag.
  bool is_link = false;
  std::vector<HtmlAttribute> attributes;
};

// The tokens do not overlap. Between them lie comments, and tags that the parser ignores.
std::vector<HtmlToken> html_tokens(std::string_view html, const std::string& name);

}  // namespace onmt
