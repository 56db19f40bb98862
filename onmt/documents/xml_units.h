// Reads an XML document a unit at a time, as small trees that know their bytes.
#pragma once

#include <string>
#include <vector>

#include "onmt/documents/edited_copy.h"
#include "onmt/formats/xml_stream.h"

namespace onmt {

// An XML element; or a text node, if the name is empty. Names have no namespace prefix.
struct XmlNode {
  std::string name;
  std::string text;
  std::vector<std::pair<std::string, std::string>> attributes;
  TextSpan start_tag;
  TextSpan end_tag;  // Empty for <an-element/>.
  std::vector<XmlNode> children;

  std::string_view attribute(std::string_view key) const;
  // The first child of that name, or null.
  const XmlNode* child(std::string_view child_name) const;
  TextSpan whole() const { return {start_tag.begin, end_tag.end}; }
  TextSpan inside() const { return {start_tag.end, end_tag.begin}; }
  bool is_empty() const;
  // The text of all its descendants.
  std::string all_text() const;
};

struct XmlUnitReader {
  std::string_view units;  // The units' names, with a space before and after each.
  // Takes each unit, and the elements around it, root first. Those have no children.
  std::function<void(const XmlNode& unit, std::span<const XmlNode> ancestors)> take_unit;
  // If given, it takes each element outside the units, as that starts.
  std::function<void(const XmlNode& element)> take_other;
  std::string_view root;  // If given, a document with another root is refused.

  void read(const std::string& xml, const std::string& name) const;
};

// Returns the start tag with that attribute set. An empty value removes the attribute.
std::string with_attribute(std::string tag, std::string_view key, std::string_view value);

// Characters that XML cannot hold are dropped.
void append_as_xml(std::string_view text, std::string& xml);

// Makes the XML declaration name UTF-8, if it names another encoding.
void declare_utf8_in_xml(EditedCopy& copy);

}  // namespace onmt
