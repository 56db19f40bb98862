#include "onmt/documents/xliff_content.h"

#include <map>

#include <utility>
#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// The id that links a start code such as <bpt> to its end code.
std::string_view pair_id(const XmlNode& node) {
  for (const char* key : {"rid", "startRef", "id"})
    if (!node.attribute(key).empty()) return node.attribute(key);
  return "";
}

// <x/> and <ph> stand for a variable's words, unless they say that they are formatting.
InlineContent::Kind kind_of_lone_code(const XmlNode& node) {
  using enum InlineContent::Kind;
  const std::string native = std::string(node.attribute("equiv-text")) +
                             std::string(node.attribute("disp")) + node.all_text();
  if (is_listed(node.attribute("ctype"), " lb pb ") ||
      is_listed(node.attribute("subType"), " xlf:lb xlf:pb "))
    return boundary;
  const bool is_formatting = native.starts_with('<') || node.attribute("ctype") == "image" ||
                             is_listed(node.attribute("type"), " fmt image link ");
  return is_listed(node.name, " x ph ") && !is_formatting ? placeholder : mark;
}

class XliffContentBuilder {
 public:
  explicit XliffContentBuilder(const EditedCopy& copy) : copy_(copy) {}

  // The XML reader limits the depth.
  void add(const XmlNode& parent, std::string_view open_range = "") {
    using enum InlineContent::Kind;
    auto node = parent.children.begin();
    // Protects the bytes from `begin` through the <em/> of that id, or else through the last child.
    const auto protect_range = [&](std::size_t begin, std::string_view id) {
      while (node + 1 != parent.children.end() && (node->name != "em" || pair_id(*node) != id))
        ++node;
      const std::size_t end = node->name.empty() ? parent.end_tag.begin : node->end_tag.end;
      content.add({placeholder, copy_.bytes({begin, end})});
    };
    for (; node != parent.children.end(); ++node) {
      const bool keeps_order = is_listed(node->attribute("canReorder"), " no firstNo ");
      if (!open_range.empty()) {
        protect_range(parent.start_tag.end, std::exchange(open_range, ""));
      } else if (node->name == "sm" && node->attribute("translate") == "no") {
        protect_range(node->start_tag.begin, pair_id(*node));
      } else if (node->name.empty()) {
        content.add_text(node->text);
      } else if (node->attribute("translate") == "no" || node->attribute("mtype") == "protected") {
        content.add({placeholder, copy_.bytes(node->whole()), keeps_order});
      } else if (is_listed(node->name, " g pc mrk ") && !node->children.empty() &&
                 node->attribute("mtype") != "x-sdl-deleted") {
        const std::size_t first = content.add({start, copy_.bytes(node->start_tag), keeps_order});
        add(*node);
        content.add({end, copy_.bytes(node->end_tag), keeps_order, first});
      } else {
        add_empty_code(*node, keeps_order);
      }
    }
  }

  InlineContent content;

 private:
  void add_empty_code(const XmlNode& node, bool keeps_order) {
    InlineContent::Code code{kind_of_lone_code(node), copy_.bytes(node.whole()), keeps_order};
    code.may_overlap = true;
    if (is_listed(node.name, " bpt bx sc sm ")) {
      code.kind = InlineContent::Kind::start;
      open_codes_[pair_id(node)] = content.codes().size();
    } else if (is_listed(node.name, " ept ex ec em ")) {
      code.kind = InlineContent::Kind::end;
      if (const auto opened = open_codes_.extract(pair_id(node))) code.start = opened.mapped();
    }
    content.add(std::move(code));
  }

  const EditedCopy& copy_;
  std::map<std::string_view, std::size_t> open_codes_;  // By id, until their end code.
};

}  // namespace

InlineContent xliff_content(const XmlNode& source, const EditedCopy& copy,
                            std::string_view open_range) {
  XliffContentBuilder builder(copy);
  builder.add(source, open_range);
  return std::move(builder.content);
}

std::string range_open_after(const XmlNode& source, std::string open_range) {
  for (const XmlNode& node : source.children)
    if (open_range.empty() && node.name == "sm" && node.attribute("translate") == "no")
      open_range = pair_id(node);
    else if (node.name == "em" && pair_id(node) == open_range)
      open_range.clear();
  return open_range;
}

}  // namespace onmt
