// SRT and WebVTT. Each cue's text is translated on its own, and keeps its times.
#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/document.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

bool is_timing(std::string_view line) {
  SyntaxCursor cursor(line, 0);
  cursor.take_all_of(" \t");
  return cursor.take_all_of(SyntaxCursor::kDigits) && cursor.take(":") &&
         cursor.take_all_of("0123456789:,. \t") && cursor.take("-->");
}

std::vector<TextSpan> line_spans(std::string_view text) {
  std::vector<TextSpan> lines;
  for (std::size_t at = text.starts_with("\uFEFF") ? 3 : 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    lines.push_back({at, end});
    at = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

// What precedes a line's words and must stay there: a position such as {\an8}, and a speaker's
// dash.
std::size_t lead_of_cue_line(std::string_view line) {
  SyntaxCursor cursor(line, 0);
  for (SyntaxCursor next = cursor; next.take("{\\") && next.take_until("}") && next.take("}");)
    cursor = next;
  SyntaxCursor dash(line, cursor.length() + tag_length(line, cursor.length()));
  const bool has_dash = dash.take("-") || dash.take("–") || dash.take("—") || dash.take(">>");
  dash.take_all_of(" ");
  return cursor.length() + (has_dash ? tag_length(line, cursor.length()) + dash.length() : 0);
}

// An empty line or an arrow would end the cue. Only the source's tags are tags.
void append_to_cue(std::string_view text, std::string_view source, bool is_webvtt,
                   std::string_view line_end, std::string& cue) {
  const auto starts_tag = [&](std::size_t at) {
    SyntaxCursor tag(text, at + 1);
    return tag.take_until("<>") && tag.take(">") &&
           source.find(text.substr(at, 1 + tag.length())) != std::string_view::npos;
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\n') {
      if (!cue.empty() && !cue.ends_with(line_end) && !is_blank(text.substr(at))) cue += line_end;
    } else if (c == '>' && cue.ends_with("--")) {
      cue.back() = '>';
    } else if (is_webvtt && c == '&' && entity_length(text, at) == 0) {
      cue += "&amp;";
    } else if (is_webvtt && c == '<' && !starts_tag(at)) {
      cue += "&lt;";
    } else {
      cue += c;
    }
  }
}

void edit_cue(std::span<const TextSpan> lines, bool is_webvtt, EditedCopy& copy) {
  InlineContent content;
  std::string line_end = "\n";
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i].of(copy.original());
    const std::size_t lead = lead_of_cue_line(line);
    if (i > 0) line_end = copy.bytes({lines[i - 1].end, lines[i].begin});
    if (lead > 0 || (i > 0 && line.starts_with("<v")))
      content.add({InlineContent::Kind::boundary,
                   (i > 0 ? line_end : "") + std::string(line.substr(0, lead))});
    else if (i > 0)
      content.add_text("\n");
    content.add_text(line.substr(lead));
  }
  const TextSpan whole{lines.front().begin, lines.back().end};
  copy.translate(whole, std::move(content),
                 [=, source = copy.bytes(whole)](std::string_view text, std::string& cue) {
                   append_to_cue(text, source, is_webvtt, line_end, cue);
                 });
}

void edit_subtitles(const Document& document, EditedCopy& copy) {
  const bool is_webvtt = document.format == &kWebVttDocument;
  const std::vector<TextSpan> lines = line_spans(copy.original());
  const auto text_of = [&](std::size_t i) {
    return i < lines.size() ? lines[i].of(copy.original()) : "";
  };
  const auto starts_cue = [&](std::size_t i) {
    return is_timing(text_of(i)) || (!has_letter(text_of(i)) && is_timing(text_of(i + 1)));
  };
  bool has_cue = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_cue = is_timing(text_of(i));
    // In SRT, words after an empty line still belong to the cue above.
    if (!is_cue && (is_webvtt || !has_cue || !has_letter(text_of(i)))) continue;
    has_cue = true;
    const std::size_t first = is_cue ? i + 1 : i;
    std::size_t end = first;
    while (!is_blank(text_of(end)) && !starts_cue(end)) ++end;
    if (end == first) continue;
    edit_cue(std::span(lines).subspan(first, end - first), is_webvtt, copy);
    i = end - 1;
  }
  if (!has_cue && !is_webvtt && has_letter(copy.original()))
    throw InputError(
        "'{}' has no line of times, such as 00:00:01,000 --> 00:00:03,000. For lines of text, add "
        "-input_format text.",
        document.name);
}

bool starts_as_srt(std::string_view start) {
  SyntaxCursor number(start, 0);
  if (!number.take_all_of(SyntaxCursor::kDigits)) return false;
  number.take_all_of(" \t");
  return number.take("\n") && is_timing(start.substr(number.length(), 100));
}

}  // namespace

const DocumentFormat kSrtDocument = {
    .name = "srt", .extensions = " srt ", .edit = edit_subtitles, .has_signature = starts_as_srt};

const DocumentFormat kWebVttDocument = {
    .name = "webvtt",
    .extensions = " vtt ",
    .edit = edit_subtitles,
    .has_signature = [](std::string_view start) { return start.starts_with("WEBVTT"); }};

}  // namespace onmt
