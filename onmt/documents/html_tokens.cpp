#include "onmt/documents/html_tokens.h"

#include <gumbo.h>

#include <algorithm>
#include <map>
#include <memory>
#include <span>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

constexpr std::string_view kPhrasingElements =
    " a abbr b bdi bdo big cite code data del dfn em font i img input ins kbd mark math nobr q rb "
    "ruby s samp small span strike strong sub sup svg time tt u var wbr ";
constexpr std::string_view kVerbatimElements =
    " code iframe kbd listing math noembed noframes plaintext pre rp rt samp script style svg "
    "textarea tt var xmp ";
constexpr Index kMaxHtmlDepth = 500;

using GumboTree = std::unique_ptr<GumboOutput, void (*)(GumboOutput*)>;

GumboTree parse_html(std::string_view html) {
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  return {gumbo_parse_with_options(&options, html.data(), html.size()),
          [](GumboOutput* tree) { gumbo_destroy_output(&kGumboDefaultOptions, tree); }};
}

// Counts the attributes of the tag that starts at `at`, and moves `at` to its end.
Index skip_attributes(std::string_view html, std::size_t& at) {
  constexpr std::string_view kSpaces = " \t\r\n\f";
  SyntaxCursor cursor(html, at);
  Index names = 0;
  while (true) {
    cursor.take_all_of(" \t\r\n\f/");
    if (!cursor.take("=") && !cursor.take_until(" \t\r\n\f/=>")) break;
    ++names;
    cursor.take_all_of(kSpaces);
    if (!cursor.take("=")) continue;
    cursor.take_all_of(kSpaces);
    const std::string quote(1, cursor.peek());
    const bool is_quoted = cursor.take_one_of("\"'");
    cursor.take_until(is_quoted ? quote : " \t\r\n\f>");
    if (is_quoted) cursor.take(quote);
  }
  at += cursor.length();
  return names - 1;
}

// The parser's time grows with the square of a tag's attributes.
void refuse_crowded_tags(std::string_view html, const std::string& name) {
  constexpr Index kMaxAttributes = 10'000;
  const auto lower = [](unsigned char c) { return char(std::tolower(c)); };
  for (std::size_t at = 0; (at = html.find('<', at)) != std::string_view::npos;) {
    const std::size_t start = at;
    if (!SyntaxCursor(html, start + 1).take_letter()) {
      ++at;
      continue;
    }
    if (skip_attributes(html, at) > kMaxAttributes)
      throw InputError("{}:{}: a tag has thousands of attributes, or lacks its '>'. Fix it.", name,
                       1 + std::ranges::count(html.substr(0, start), '\n'));
    // The text of these two has no tags.
    const std::string element = tag_name(html.substr(start, 40));
    if (is_listed(element, " script style ") && html[at - 1] != '/')
      at = std::ranges::search(html.substr(at), "</" + element, {}, lower).begin() - html.begin();
  }
}

// The parser's time grows with the square of the depth, and it has no limit of its own.
void refuse_deep_html(std::string_view html, const std::string& name) {
  constexpr std::string_view kNeedNoEnd =
      " area base br col colgroup dd dt embed hr img input li link meta option p param source "
      "tbody td tfoot th thead tr track wbr ";
  std::map<std::string, Index> open;
  Index depth = 0;
  for (std::size_t at = 0; (at = html.find('<', at)) != std::string_view::npos; ++at) {
    const std::string element = tag_name(html.substr(at, 40));
    if (element.empty() || is_listed(element, kNeedNoEnd)) continue;
    const std::string_view tag = html.substr(at, html.find_first_of("<>", at + 1) - at);
    if (tag.ends_with('/') && gumbo_tag_enum(element.c_str()) == GUMBO_TAG_UNKNOWN) continue;
    const Index change = tag.starts_with("</") ? -std::min<Index>(open[element], 1) : 1;
    open[element] += change;
    depth += change;
    if (depth > 4 * kMaxHtmlDepth)
      throw InputError("{}:{}: over {} elements are open. Close them.", name,
                       1 + std::ranges::count(html.substr(0, at), '\n'), 4 * kMaxHtmlDepth);
  }
}

bool is_element(const GumboNode& node) {
  return node.type == GUMBO_NODE_ELEMENT || node.type == GUMBO_NODE_TEMPLATE;
}
const GumboElement& element_of(const GumboNode& node) { return node.v.element; }
const GumboText& text_of(const GumboNode& node) { return node.v.text; }

std::vector<const GumboNode*> children_of(const GumboNode& node) {
  std::vector<const GumboNode*> children;
  for (void* child : std::span(element_of(node).children.data, element_of(node).children.length))
    children.push_back(static_cast<const GumboNode*>(child));
  return children;
}

class HtmlLister {
 public:
  HtmlLister(std::string_view html, const std::string& name) : html_(html), name_(name) {}

  // Returns whether the node is or holds a block.
  bool add(const GumboNode& node, bool translates, Index depth) {
    if (!is_element(node)) {
      if (node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE)
        add_text(text_of(node), translates);
      return false;
    }
    if (depth > kMaxHtmlDepth)
      throw InputError("'{}': elements nest more than {} deep. Check the file.", name_,
                       kMaxHtmlDepth);
    const GumboElement& element = element_of(node);
    const bool is_copy = (node.parse_flags & (GUMBO_INSERTION_RECONSTRUCTED_FORMATTING_ELEMENT |
                                              GUMBO_INSERTION_ADOPTION_AGENCY_CLONED)) != 0;
    const TextSpan start = is_copy ? TextSpan{} : span_of(element.original_tag);
    TextSpan end = span_of(element.original_end_tag);
    const std::string name =
        element.tag != GUMBO_TAG_UNKNOWN ? gumbo_normalized_tagname(element.tag) : "";
    if (end.size() > 0 &&
        (!end.of(html_).starts_with("</") || (!name.empty() && tag_name(end.of(html_)) != name)))
      end = {};
    const bool is_verbatim = is_listed(name, kVerbatimElements);
    translates = !is_verbatim && is_to_translate(element, translates);

    const std::size_t first = tokens.size();
    bool is_block = !name.empty() && !is_listed(name, kPhrasingElements);
    for (const GumboNode* child : children_of(node))
      if (!is_verbatim) is_block = add(*child, translates, depth + 1) || is_block;
    const bool has_text =
        !translates && std::ranges::any_of(std::span(tokens).subspan(first),
                                           [](const HtmlToken& t) { return !t.text.empty(); });

    using Kind = InlineContent::Kind;
    const bool is_pair = start.size() > 0 && end.size() > 0;
    if (!translates && !is_block && !has_text && is_pair) {
      tokens.resize(first);
      tokens.push_back({{start.begin, end.end}, Kind::placeholder});
      return false;
    }
    is_block = is_block || (!translates && element.children.length > 0);
    const HtmlToken common{.kind = is_block ? Kind::boundary : Kind::mark,
                           .element = ++elements_,
                           .is_link = name == "a"};
    HtmlToken& opening = tokens.emplace_back(common);
    opening.span = start;
    if (translates || name == "html") opening.attributes = attributes_of(element, name, translates);
    if (is_pair && !is_block) opening.kind = Kind::start;
    HtmlToken& closing = tokens.emplace_back(common);
    closing.span = end;
    if (is_pair && !is_block) closing.kind = Kind::end;
    return is_block;
  }

  std::vector<HtmlToken> tokens;

 private:
  TextSpan span_of(const GumboStringPiece& piece) const {
    if (piece.length == 0) return {};
    const auto begin = std::size_t(piece.data - html_.data());
    return {begin, begin + piece.length};
  }

  static std::string value_of(const GumboElement& element, const char* name) {
    const GumboAttribute* found = gumbo_get_attribute(&element.attributes, name);
    return found != nullptr ? to_lower(with_single_spaces(found->value)) : "";
  }

  static bool is_to_translate(const GumboElement& element, bool inherited) {
    const std::string stated = value_of(element, "translate");
    if (stated == "no" || is_listed("notranslate", " " + value_of(element, "class") + " "))
      return false;
    return inherited || stated == "yes";
  }

  std::vector<HtmlAttribute> attributes_of(const GumboElement& element, std::string_view name,
                                           bool translates) const {
    const bool is_button =
        name == "input" && is_listed(value_of(element, "type"), " button submit reset ");
    const bool is_description =
        name == "meta" && is_listed(value_of(element, "name") + value_of(element, "property"),
                                    " description og:title og:description ");
    const TextSpan tag = span_of(element.original_tag);
    std::vector<HtmlAttribute> found;
    for (void* entry : std::span(element.attributes.data, element.attributes.length)) {
      const auto& attribute = *static_cast<const GumboAttribute*>(entry);
      const std::string_view key = attribute.name;
      const TextSpan span = span_of(attribute.original_value);
      const bool is_text = is_listed(key, " alt title placeholder aria-label label ") ||
                           (is_button && key == "value") || (is_description && key == "content");
      const bool is_language = name == "html" && key == "lang";
      if ((is_language || (translates && is_text)) && has_letter(attribute.value) &&
          span.begin > tag.begin && span.end < tag.end)
        found.push_back({span, attribute.value, is_language});
    }
    return found;
  }

  // The parser joins texts over a tag that it ignores. Such a tag must stay, so it parts them
  // again.
  void add_text(const GumboText& text, bool translates) {
    const TextSpan span = span_of(text.original_text);
    if (!translates) return tokens.push_back({span, InlineContent::Kind::boundary});
    std::size_t done = span.begin;
    for (std::size_t at = done;
         (at = html_.substr(0, span.end).find('<', at)) != std::string_view::npos; ++at)
      if (const std::size_t length = tag_length(html_.substr(0, span.end), at);
          length > 0 && at >= done &&
          is_letter(character_at(html_, at + (html_[at + 1] == '/' ? 2 : 1)))) {
        add_undecoded({done, at});
        done = at + length;
      }
    if (done == span.begin) return tokens.push_back({.span = span, .text = text.text});
    add_undecoded({done, span.end});
  }

  void add_undecoded(TextSpan span) {
    const std::string wrapped = "<p title=\"" + replaced(span.of(html_), "\"", "&quot;") + "\">";
    const GumboTree tree = parse_html(wrapped);
    const GumboNode& paragraph = *children_of(*children_of(*tree->root).back()).front();
    tokens.push_back(
        {.span = span,
         .text = gumbo_get_attribute(&element_of(paragraph).attributes, "title")->value});
  }

  std::string_view html_;
  const std::string& name_;
  std::size_t elements_ = 0;
};

}  // namespace

std::vector<HtmlToken> html_tokens(std::string_view html, const std::string& name) {
  refuse_crowded_tags(html, name);
  refuse_deep_html(html, name);
  HtmlLister lister(html, name);
  lister.add(*parse_html(html)->root, /*translates=*/true, 0);
  std::vector<HtmlToken>& tokens = lister.tokens;
  std::ranges::stable_sort(tokens, {}, [](const HtmlToken& token) { return token.span.begin; });
  std::size_t done = 0;
  std::erase_if(tokens, [&](const HtmlToken& token) {
    if (token.span.size() == 0 || token.span.begin < done) return true;
    done = token.span.end;
    return false;
  });
  return std::move(tokens);
}

}  // namespace onmt
