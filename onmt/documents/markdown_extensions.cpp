#include "onmt/documents/markdown_extensions.h"

#include <algorithm>

#include "onmt/documents/characters.h"

namespace onmt {
namespace {

using Events = std::span<const MarkdownEvent>;

struct ParagraphLine {
  Events events;          // Without the break after it.
  std::string_view text;  // Without indentation and the marks of a quotation.
};

int nesting_change(const MarkdownEvent& event) {
  using enum MarkdownEvent::Type;
  return event.type == enter ? 1 : event.type == leave ? -1 : 0;
}

std::string_view source_line_of(Events events, std::string_view markdown) {
  const auto located =
      std::ranges::find_if(events, [](const auto& event) { return event.source.size() > 0; });
  if (located == events.end()) return "";
  const std::size_t at = located->source.begin;
  const std::size_t begin = markdown.find_last_of("\r\n", at) + 1;
  return trimmed(markdown, {std::min(at, markdown.find_first_not_of("> \t", begin)),
                            std::min(markdown.find_first_of("\r\n", at), markdown.size())})
      .of(markdown);
}

// A break inside a link or emphasis ends no line.
std::vector<ParagraphLine> paragraph_lines(Events events, std::string_view markdown) {
  using enum MarkdownEvent::Type;
  std::vector<ParagraphLine> lines;
  int depth = 0;
  for (std::size_t i = 0, first = 0; i <= events.size(); ++i) {
    if (i < events.size()) {
      depth += nesting_change(events[i]);
      if (depth > 0 || (events[i].type != soft_break && events[i].type != hard_break)) continue;
    }
    const Events own = events.subspan(first, i - first);
    lines.push_back({own, source_line_of(own, markdown)});
    first = i + 1;
  }
  return lines;
}

bool is_table_rule(std::string_view line) {
  return line.find_first_not_of("|:- \t") == std::string_view::npos &&
         line.find('|') != std::string_view::npos && line.find('-') != std::string_view::npos;
}

bool is_marker_line(std::string_view line) {
  const auto is_between = [&](std::string_view opener, std::string_view closer) {
    return line.starts_with(opener) && line.find(closer) == line.size() - closer.size();
  };
  return is_between("[!", "]") || is_between("{%", "%}") || is_between("{{<", ">}}") ||
         is_between("{:", "}") || is_listed(line, " [TOC] [[_TOC_]] ") ||
         std::ranges::any_of(std::array{":::", "!!! ", "??? ", "???+ ", "=== \""},
                             [&](const char* marker) { return line.starts_with(marker); });
}

void edit_table_row(Events events, EditedCopy& copy) {
  const std::string_view markdown = copy.original();
  std::vector<MarkdownEvent> cell;
  int depth = 0;
  for (MarkdownEvent event : events) {
    depth += nesting_change(event);
    const bool may_part = depth == 0 && event.type == MarkdownEvent::Type::text;
    for (std::size_t at = event.source.begin; may_part && at < event.source.end; ++at) {
      if (markdown[at] != '|' || character_before(markdown, at) == '\\') continue;
      if (at > event.source.begin) cell.push_back({event.type, {event.source.begin, at}});
      edit_markdown_inlines(std::exchange(cell, {}), /*is_table_cell=*/true, copy);
      event.source.begin = at + 1;
    }
    if (!may_part || event.source.size() > 0) cell.push_back(event);
  }
  edit_markdown_inlines(cell, /*is_table_cell=*/true, copy);
}

}  // namespace

void edit_markdown_paragraph(Events events, EditedCopy& copy) {
  const std::vector<ParagraphLine> lines = paragraph_lines(events, copy.original());
  Events prose;
  const auto end_prose = [&] {
    edit_markdown_inlines(std::exchange(prose, {}), /*is_table_cell=*/false, copy);
  };
  // The parser finds a table only if it opens its paragraph and has three dashes a column.
  bool is_in_table = false, is_in_maths = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto [own, text] = lines[i];
    const std::size_t dollars = text.find("$$");
    const bool toggles_maths = dollars != std::string_view::npos && dollars == text.rfind("$$") &&
                               (is_in_maths || dollars == 0);
    const bool is_syntax = is_in_maths || toggles_maths || is_marker_line(text);
    is_in_maths = is_in_maths != toggles_maths;
    is_in_table = is_in_table || (i + 1 < lines.size() && is_table_rule(lines[i + 1].text));
    const bool opens_definition =
        text.starts_with(": ") || (text.starts_with("[^") && text.find("]:") < text.find(' '));
    if (is_syntax || is_in_table || opens_definition) end_prose();
    if (is_syntax) continue;
    if (is_in_table)
      edit_table_row(own, copy);
    else
      prose = {prose.empty() ? own.begin() : prose.begin(), own.end()};
  }
  end_prose();
}

}  // namespace onmt
