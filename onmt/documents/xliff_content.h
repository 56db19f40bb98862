// The content of an XLIFF source, as a text to translate and as XML again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "onmt/documents/edited_copy.h"

namespace onmt {

// An XML element; or a text node, if the name is empty.
struct XmlNode {
  std::string name;
  std::string text;
  std::vector<std::pair<std::string, std::string>> attributes;
  TextSpan indentation;  // The white space before the element.
  TextSpan start_tag;
  TextSpan end_tag;  // Empty for <an-element/>.
  std::vector<XmlNode> children;

  std::string_view attribute(std::string_view key) const;
  // The first child of that name, or null.
  const XmlNode* child(std::string_view child_name) const;
  TextSpan whole() const { return {start_tag.begin, end_tag.end}; }
  bool is_empty() const;
};

// Inline elements become short tags, such as <xlf:3/>, and all else is unescaped. So HTML that the
// file holds as text is seen as HTML.
class XliffContent {
 public:
  XliffContent(const XmlNode& parent, const EditedCopy& copy);

  const std::string& text() const { return text_; }
  // Returns well-formed XML that has each inline element once, whatever the translation is.
  std::string xml_of(std::string_view translation, std::string_view line_end) const;

 private:
  struct Code {
    std::string stand_in;
    std::string xml;
    std::size_t closes = std::string::npos;  // For an end tag, the index of its start tag.
    bool opens = false;
  };

  void add(const XmlNode& parent, const EditedCopy& copy);
  void add_code(Code code);
  bool are_in_order(const std::vector<std::size_t>& used) const;

  std::string text_;
  std::vector<Code> codes_;
  std::map<std::string, std::size_t>
      open_codes_;  // Start codes such as <bpt>, by id, until their end code.
};

// Returns the start tag with that attribute set. An empty value removes the attribute.
std::string with_attribute(std::string tag, std::string_view key, std::string_view value);

}  // namespace onmt
