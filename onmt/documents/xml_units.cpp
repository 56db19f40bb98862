#include "onmt/documents/xml_units.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/io/line_reader.h"

namespace onmt {
namespace {

class XmlTreeBuilder : public XmlStream {
 public:
  XmlTreeBuilder(const std::string& xml, const std::string& name, const XmlUnitReader& reader)
      : XmlStream(bytes_in_memory(xml), name), reader_(reader) {}

 private:
  void element_started(const Element& element) override {
    if (depth() == 1 && !reader_.root.empty() && element.name != reader_.root)
      throw InputError("{}:{}: the root is <{}>, and not <{}>. Check -input_format.", name(),
                       line(), element.name, reader_.root);
    XmlNode& node = open_.emplace_back(
        XmlNode{.name = std::string(element.name), .start_tag = {token_begin(), token_end()}});
    for (const char** entry = element.attributes; *entry != nullptr; entry += 2) {
      const std::string_view key = entry[0];
      node.attributes.emplace_back(key.substr(key.find(':') + 1), entry[1]);
    }
    if (unit_depth_ == 0 && is_listed(element.name, reader_.units)) unit_depth_ = depth();
    if (unit_depth_ == 0 && reader_.take_other) reader_.take_other(node);
    check_size();
  }

  void element_ended(std::string_view /*element*/) override {
    XmlNode node = std::move(open_.back());
    open_.pop_back();
    node.end_tag = {token_begin(), token_end()};
    if (depth() == unit_depth_) {
      unit_depth_ = 0;
      reader_.take_unit(node, open_);
    } else if (unit_depth_ > 0) {
      open_.back().children.push_back(std::move(node));
    }
  }

  void text_found(std::string_view text) override {
    if (unit_depth_ == 0) return;
    std::vector<XmlNode>& siblings = open_.back().children;
    if (siblings.empty() || !siblings.back().name.empty()) siblings.emplace_back();
    siblings.back().text += text;
    check_size();
  }

  void check_size() const {
    if (unit_depth_ > 0 &&
        Index(token_begin() - open_[unit_depth_ - 1].start_tag.begin) > kMaxLineBytes)
      throw InputError("{}:{}: a unit is longer than {} MiB. Split it into sentences.", name(),
                       line(), kMaxLineBytes >> 20);
  }

  const XmlUnitReader& reader_;
  std::vector<XmlNode> open_;
  std::size_t unit_depth_ = 0;
};

}  // namespace

std::string_view XmlNode::attribute(std::string_view key) const {
  for (const auto& [its_key, value] : attributes)
    if (its_key == key) return value;
  return "";
}

const XmlNode* XmlNode::child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &XmlNode::name);
  return found == children.end() ? nullptr : &*found;
}

bool XmlNode::is_empty() const {
  return std::ranges::all_of(
      children, [](const XmlNode& node) { return node.name.empty() && is_blank(node.text); });
}

std::string XmlNode::all_text() const {
  std::string all = text;
  for (const XmlNode& node : children) all += node.all_text();
  return all;
}

void XmlUnitReader::read(const std::string& xml, const std::string& name) const {
  for (XmlTreeBuilder builder(xml, name, *this); !builder.has_ended();) builder.feed();
}

std::string with_attribute(std::string tag, std::string_view key, std::string_view value) {
  const std::string attribute = value.empty() ? "" : fmt::format(" {}=\"{}\"", key, value);
  std::size_t end = tag.find_first_of(" \t\r\n/>");
  for (std::size_t sign = 0; (sign = tag.find('=', end)) != std::string::npos;) {
    const std::size_t begin = end;
    const std::size_t quote = tag.find_first_of("\"'", sign);
    end = tag.find(tag[quote], quote + 1) + 1;
    if (trimmed(tag, {begin, sign}).of(tag) == key)
      return tag.replace(begin, end - begin, attribute);
  }
  return tag.insert(end, attribute);
}

void append_as_xml(std::string_view text, std::string& xml) {
  for (const char32_t c : code_points(text)) {
    if (c == '&')
      xml += "&amp;";
    else if (c == '<')
      xml += "&lt;";
    else if (c == '>')
      xml += "&gt;";
    else if (c == '\r')
      xml += "&#13;";
    else if ((c >= ' ' || c == '\t' || c == '\n') && c != 0xFFFE && c != 0xFFFF)
      append_utf8(c, xml);
  }
}

void declare_utf8_in_xml(EditedCopy& copy) {
  const std::string_view xml = copy.original();
  const std::size_t key = xml.substr(0, xml.find("?>")).find("encoding");
  if (key == std::string_view::npos || xml.find("<?xml ") != xml.find('<')) return;
  const std::size_t begin = xml.find_first_of("\"'", key) + 1;
  const TextSpan encoding{begin, xml.find_first_of("\"'", begin)};
  if (to_lower(encoding.of(xml)) != "utf-8") copy.replace(encoding, "UTF-8");
}

}  // namespace onmt
