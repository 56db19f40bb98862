// Parts a paragraph at the syntax that the CommonMark parser takes for prose.
#pragma once

#include "onmt/documents/markdown_inlines.h"

namespace onmt {

// Translates a paragraph's prose, footnotes and table cells, each by itself. It leaves maths alone,
// and the lines that open or close alerts, admonitions and template blocks.
void edit_markdown_paragraph(std::span<const MarkdownEvent> events, EditedCopy& copy);

}  // namespace onmt
