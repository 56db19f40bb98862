#include "onmt/documents/xliff_content.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// Characters that XML cannot hold are dropped.
void append_as_xml(std::string_view text, std::string_view line_end, std::string& xml) {
  for (const char32_t c : code_points(text)) {
    if (c == '&')
      xml += "&amp;";
    else if (c == '<')
      xml += "&lt;";
    else if (c == '>')
      xml += "&gt;";
    else if (c == '\r')
      xml += "&#13;";
    else if (c == '\n')
      xml += line_end;
    else if ((c >= ' ' || c == '\t') && c != 0xFFFE && c != 0xFFFF)
      append_utf8(c, xml);
  }
}

// The id that links a start code such as <bpt> to its end code.
std::string pair_id(const XmlNode& node) {
  for (const char* key : {"rid", "startRef", "id"})
    if (!node.attribute(key).empty()) return std::string(node.attribute(key));
  return "";
}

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

XliffContent::XliffContent(const XmlNode& parent, const EditedCopy& copy) { add(parent, copy); }

// The XML reader limits the depth.
void XliffContent::add(const XmlNode& parent, const EditedCopy& copy) {
  for (const XmlNode& node : parent.children) {
    if (node.name.empty()) {
      text_ += node.text;
      continue;
    }
    const std::size_t number = codes_.size();
    const std::string whole(copy.bytes(node.whole()));
    if (node.attribute("translate") == "no" || node.attribute("mtype") == "protected") {
      add_code(
          {fmt::format("{{xlf:{}}}", number), whole});  // Protected words become a placeholder.
    } else if (is_listed(node.name, " g pc mrk ") && !node.children.empty() &&
               node.attribute("mtype") != "x-sdl-deleted") {
      add_code({.stand_in = fmt::format("<xlf:{}>", number),
                .xml = std::string(copy.bytes(node.start_tag)),
                .opens = true});
      add(node, copy);
      add_code({fmt::format("</xlf:{}>", number), std::string(copy.bytes(node.end_tag)), number});
    } else if (is_listed(node.name, " bpt bx sc sm ")) {
      open_codes_[pair_id(node)] = number;
      add_code({fmt::format("<xlf:{}>", number), whole});
    } else if (is_listed(node.name, " ept ex ec em ")) {
      const auto start = open_codes_.extract(pair_id(node));
      add_code({fmt::format("</xlf:{}>", start ? start.mapped() : number), whole});
    } else {
      add_code({fmt::format("<xlf:{}/>", number), whole});
    }
  }
}

void XliffContent::add_code(Code code) {
  text_ += code.stand_in;
  codes_.push_back(std::move(code));
}

bool XliffContent::are_in_order(const std::vector<std::size_t>& used) const {
  std::vector<bool> is_seen(codes_.size());
  std::vector<std::size_t> open;
  for (const std::size_t number : used) {
    if (is_seen[number]) return false;
    is_seen[number] = true;
    if (codes_[number].opens) open.push_back(number);
    if (codes_[number].closes == std::string::npos) continue;
    if (open.empty() || open.back() != codes_[number].closes) return false;
    open.pop_back();
  }
  return used.size() == codes_.size();
}

std::string XliffContent::xml_of(std::string_view translation, std::string_view line_end) const {
  constexpr std::size_t kLongestStandIn = 32;
  std::unordered_map<std::string_view, std::size_t> numbers;
  for (std::size_t i = 0; i < codes_.size(); ++i) numbers[codes_[i].stand_in] = i;
  std::vector<std::size_t> used;
  std::vector<std::string_view> texts;  // Before each code that is used, and after the last.
  for (std::size_t at = 0; (at = translation.find_first_of("<{", at)) != std::string_view::npos;) {
    const std::string_view near = translation.substr(at, kLongestStandIn);
    const auto found = numbers.find(near.substr(0, near.find_first_of(">}") + 1));
    if (found == numbers.end()) {
      ++at;
      continue;
    }
    used.push_back(found->second);
    texts.push_back(translation.substr(0, at));
    translation.remove_prefix(at + found->first.size());
    at = 0;
  }
  texts.push_back(translation);

  // If codes are missing, repeated or badly nested, they are written in the order of the source.
  const bool is_sound = are_in_order(used);
  std::string xml;
  for (std::size_t i = 0; i < std::max(texts.size(), codes_.size()); ++i) {
    if (i < texts.size()) append_as_xml(texts[i], line_end, xml);
    if (i < codes_.size()) xml += codes_[is_sound ? used[i] : i].xml;
  }
  return xml;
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

}  // namespace onmt
