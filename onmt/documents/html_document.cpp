// Translates each run of text and inline elements between two blocks' tags, and some attributes.
#include "onmt/documents/html_document.h"

#include <map>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/html_tokens.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/documents/xml_units.h"
#include "onmt/formats/file_start.h"

namespace onmt {
namespace {

void append_as_html(std::string_view text, std::string& html) {
  for_each_character(text, [&](std::string_view c) {
    html += c == "&"        ? "&amp;"
            : c == "<"      ? "&lt;"
            : c == ">"      ? "&gt;"
            : c == "\u00A0" ? "&nbsp;"
                            : c;
  });
}

std::string as_attribute_value(std::string_view text) {
  std::string value;
  append_as_html(text, value);
  return '"' + replaced(value, "\"", "&quot;") + '"';
}

// As a browser shows it: each run of ASCII white space is one space.
std::string collapsed(std::string_view text) {
  std::string result;
  for (const char c : text)
    if (SyntaxCursor::kSpaces.find(c) == std::string_view::npos)
      result += c;
    else if (!result.ends_with(' '))
      result += ' ';
  return result;
}

// A run's content, whose tags get the translations of their attributes.
struct HtmlRun {
  struct Attribute {
    std::size_t code;
    TextSpan span;  // Within the code's bytes.
  };

  InlineContent content;
  std::vector<Attribute> attributes;

  // The last translation is the content's.
  std::string operator()(std::span<const TargetText> translations) const {
    InlineContent changed = content;
    for (std::size_t i = attributes.size(); i-- > 0;)
      changed.codes()[attributes[i].code].bytes.replace(attributes[i].span.begin,
                                                        attributes[i].span.size(),
                                                        as_attribute_value(translations[i].text));
    return changed.restored(translations.back().text, &append_as_html);
  }
};

class HtmlEditor {
 public:
  HtmlEditor(const Document& document, std::size_t offset, EditedCopy& copy)
      : document_(document), offset_(offset), copy_(copy) {}

  void edit(std::span<const HtmlToken> tokens) {
    const auto is_boundary = [](const HtmlToken& token) {
      return token.text.empty() && token.kind == InlineContent::Kind::boundary;
    };
    for (auto first = tokens.begin(); first != tokens.end();) {
      const auto last = std::find_if(first, tokens.end(), is_boundary);
      const std::span run(first, last == first ? last + 1 : last);
      if (std::ranges::any_of(run, [](const HtmlToken& token) { return has_letter(token.text); }))
        translate_run(run);
      else
        for (const HtmlToken& token : run) translate_attributes(token);
      first = run.end();
    }
  }

 private:
  TextSpan in_document(TextSpan span) const { return {offset_ + span.begin, offset_ + span.end}; }

  void translate_attributes(const HtmlToken& tag) {
    for (const HtmlAttribute& attribute : tag.attributes) {
      const TextSpan span = in_document(attribute.span);
      if (!attribute.is_language) {
        copy_.replace(span, {{attribute.value}},
                      [](auto found) { return as_attribute_value(found[0].text); });
      } else if (!document_.target_language.empty()) {
        copy_.replace(span, as_attribute_value(document_.target_language));
      }
    }
  }

  void translate_run(std::span<const HtmlToken> tokens) {
    using enum InlineContent::Kind;
    const std::string_view html = std::string_view(copy_.original()).substr(offset_);
    TextSpan span{tokens.front().span.begin, tokens.back().span.end};
    span.begin = html.find_first_not_of(SyntaxCursor::kSpaces, span.begin);
    span.end = html.find_last_not_of(SyntaxCursor::kSpaces, span.end - 1) + 1;

    HtmlRun run;
    std::vector<SourceText> texts;
    std::map<std::size_t, std::size_t> starts;  // The code of each element's start tag.
    bool follows_link = false;
    std::size_t done = tokens.front().span.begin;
    for (const HtmlToken& token : tokens) {
      if (done < token.span.begin)
        run.content.add({mark, std::string(TextSpan{done, token.span.begin}.of(html))});
      done = token.span.end;
      if (!token.text.empty()) {
        std::string text = collapsed(token.text);
        if (token.span.end > span.end && text.ends_with(' ')) text.pop_back();
        run.content.add_text(std::string_view(text).substr(
            token.span.begin < span.begin && text.starts_with(' ') ? 1 : 0));
        follows_link = follows_link && !has_letter(text);
        continue;
      }
      // Links with no word between them, as in a menu, are translated one by one.
      if (token.is_link && token.kind == start && follows_link) run.content.add({boundary});
      if (token.is_link) follows_link = token.kind == end;
      InlineContent::Code code{token.kind, std::string(token.span.of(html))};
      if (const auto opened = starts.find(token.element);
          token.kind == end && opened != starts.end())
        code.start = opened->second;
      const std::size_t index = starts[token.element] = run.content.add(std::move(code));
      for (const HtmlAttribute& attribute : token.attributes) {
        run.attributes.push_back(
            {index,
             {attribute.span.begin - token.span.begin, attribute.span.end - token.span.begin}});
        texts.push_back({attribute.value});
      }
    }
    texts.push_back({run.content.text()});
    copy_.replace(in_document(span), std::move(texts), std::move(run));
  }

  const Document& document_;
  std::size_t offset_;
  EditedCopy& copy_;
};

// Where a <meta> names the page's encoding.
TextSpan charset_in(std::string_view html) {
  constexpr std::size_t kHeadBytes = 8192;
  const std::string_view head = html.substr(0, kHeadBytes);
  for (std::size_t at = 0; (at = head.find('<', at)) != std::string_view::npos; ++at) {
    const std::string_view tag = head.substr(at, tag_length(head, at));
    const auto key = std::ranges::search(tag, std::string_view("charset="), {}, [](char c) {
      return char(std::tolower(std::uint8_t(c)));
    });
    if (key.empty() || tag_name(tag) != "meta") continue;
    std::size_t begin = key.end() - head.begin();
    begin += head[begin] == '"' || head[begin] == '\'' ? 1 : 0;
    SyntaxCursor name(head, begin);
    name.take_name("-_");
    return {begin, begin + name.length()};
  }
  return {};
}

// Browsers read Latin-1 as Windows-1252.
std::string html_encoding(std::string_view start) {
  const std::string name = to_lower(charset_in(start).of(start));
  if (name.empty() && start.starts_with("<?xml")) return declared_encoding(start);
  return name.starts_with("utf")                           ? ""
         : is_listed(name, " iso-8859-1 latin1 us-ascii ") ? "windows-1252"
                                                           : name;
}

void edit_page(const Document& document, EditedCopy& copy) {
  const std::string& html = copy.original();
  declare_utf8_in_xml(copy);
  if (const TextSpan name = charset_in(html); name.size() > 0 && to_lower(name.of(html)) != "utf-8")
    copy.replace(name, "UTF-8");
  edit_html(document, {html.starts_with("\uFEFF") ? 3U : 0U, html.size()}, copy);
}

}  // namespace

void edit_html(const Document& document, TextSpan html, EditedCopy& copy) {
  HtmlEditor(document, html.begin, copy).edit(html_tokens(html.of(copy.original()), document.name));
}

const DocumentFormat kHtmlDocument = {
    .name = "html",
    .extensions = " html htm xhtml ",
    .edit = edit_page,
    .has_signature =
        [](std::string_view start) {
          const std::string lower =
              to_lower(start.substr(0, valid_utf8_length(start.substr(0, 2000))));
          return lower.starts_with("<!doctype html") || has_root(lower, "html");
        },
    .declared_encoding = html_encoding};

}  // namespace onmt
