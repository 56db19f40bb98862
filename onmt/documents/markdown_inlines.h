// Turns the inline events of one Markdown block into content to translate.
#pragma once

#include <string_view>
#include <vector>

#include "onmt/documents/edited_copy.h"

namespace onmt {

// What the parser reports. It says where texts lie, but not where the syntax around them does.
struct MarkdownEvent {
  enum class Type { text, code, tag, entity, soft_break, hard_break, enter, leave };
  enum class Span { emphasis, strong, strikethrough, link, image };

  Type type;
  TextSpan source;  // For the first four types. For code, it includes the backticks.
  Span span = Span::emphasis;
};

void edit_markdown_inlines(std::span<const MarkdownEvent> events, bool is_table_cell,
                           EditedCopy& copy);

}  // namespace onmt
