// Android's strings.xml: its strings, string arrays and plurals.
#include <charconv>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/document.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/documents/xml_units.h"
#include "onmt/formats/file_start.h"

namespace onmt {
namespace {

// Reads a string as Android does: with its escapes, and with single spaces outside quotation marks.
class AndroidString {
 public:
  AndroidString(const XmlNode& element, const EditedCopy& copy) : copy_(copy) {
    add(element);
    if (ends_in_loose_space_) text_.pop_back();
    content.add_text(text_);
  }

  InlineContent content;

 private:
  void add(const XmlNode& parent) {
    using enum InlineContent::Kind;
    for (const XmlNode& node : parent.children) {
      if (node.name.empty()) {
        add_text(node.text);
      } else if (node.name == "g" || node.children.empty()) {  // <xliff:g> is not to be translated.
        add_code({node.name == "g" ? placeholder : mark, copy_.bytes(node.whole()),
                  holds_unnumbered_placeholder(node.all_text())});
      } else {
        const std::size_t first = add_code({start, copy_.bytes(node.start_tag)});
        add(node);
        add_code({end, copy_.bytes(node.end_tag), /*keeps_order=*/false, first});
      }
    }
  }

  std::size_t add_code(InlineContent::Code code) {
    content.add_text(std::exchange(text_, ""));
    ends_in_loose_space_ = false;
    return content.add(std::move(code));
  }

  void add_text(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      const bool is_loose_space =
          !is_quoted_ && SyntaxCursor::kSpaces.find(c) != std::string_view::npos;
      if (is_loose_space && (ends_in_loose_space_ || (text_.empty() && content.text().empty())))
        continue;
      ends_in_loose_space_ = is_loose_space;
      if (c == '"')
        is_quoted_ = !is_quoted_;
      else if (c == '\\' && at + 1 < text.size())
        at += add_escape(text.substr(at + 1));
      else
        text_ += is_loose_space ? ' ' : c;
    }
  }

  // Returns how many bytes after the backslash it took.
  std::size_t add_escape(std::string_view rest) {
    unsigned code = 0;
    const std::string_view digits = rest.substr(1, 4);
    const bool is_code =
        rest[0] == 'u' &&
        std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr ==
            digits.data() + 4;
    if (!is_code)
      text_ += rest[0] == 'n' ? '\n' : rest[0] == 't' ? '\t' : rest[0];
    else if (code < ' ' || (code >= 0xD800 && code <= 0xDFFF))
      add_code(
          {InlineContent::Kind::mark, "\\" + std::string(rest.substr(0, 5)), /*keeps_order=*/true});
    else
      append_utf8(code, text_);
    return is_code ? 5 : 1;
  }

  const EditedCopy& copy_;
  std::string text_;  // Since the last code.
  bool is_quoted_ = false;
  bool ends_in_loose_space_ = false;
};

void append_to_android_string(std::string_view text, std::string& xml) {
  std::string escaped;
  for (const char c : text) {
    const bool is_first = xml.empty() && escaped.empty();
    if (c == '\n' || c == '\t')
      escaped += c == '\n' ? "\\n" : "\\t";
    else if (c == '\'' || c == '"' || c == '\\' || (is_first && (c == '@' || c == '?')))
      escaped += {'\\', c};
    else if (c == ' ' && (is_first || escaped.ends_with(' ')))
      escaped += "\\u0020";
    else
      escaped += c;
  }
  append_as_xml(escaped, xml);
}

void edit_android_strings(const Document& document, EditedCopy& copy) {
  const auto take_string = [&](const XmlNode& element, std::span<const XmlNode> ancestors) {
    const XmlNode& parent = ancestors.back();
    const bool is_text = element.name == "string" ||
                         is_listed(parent.name, " string-array plurals ") ||
                         element.attribute("type") == "string";
    const std::string raw = with_single_spaces(copy.bytes(element.inside()));
    if (!is_text || element.attribute("translatable") == "false" ||
        parent.attribute("translatable") == "false" || raw.starts_with('@') || raw.starts_with('?'))
      return;
    InlineContent content = AndroidString(element, copy).content;
    if (!content.has_words() || is_identifier(content.text())) return;
    std::vector<SourceText> texts = {{content.text()}};
    copy.replace(element.inside(), std::move(texts), [content = std::move(content)](auto found) {
      std::string xml = content.restored(found[0].text, &append_to_android_string);
      return xml.ends_with(' ') ? xml.replace(xml.size() - 1, 1, "\\u0020") : xml;
    });
  };
  XmlUnitReader{" string item ", take_string, nullptr, "resources"}.read(copy.original(),
                                                                         document.name);
  declare_utf8_in_xml(copy);
}

}  // namespace

const DocumentFormat kAndroidDocument = {
    .name = "android",
    .edit = edit_android_strings,
    .has_signature = [](std::string_view start) { return has_root(start, "resources"); },
    .declared_encoding = declared_encoding,
    .holds_messages = true};

}  // namespace onmt
