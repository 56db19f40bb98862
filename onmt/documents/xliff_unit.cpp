#include "onmt/documents/xliff_unit.h"

#include <fmt/core.h>

#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// Finds the <mrk mtype="seg"> elements, one for each sentence, at any depth.
void collect_segments(const XmlNode& parent, std::vector<const XmlNode*>& segments) {
  for (const XmlNode& node : parent.children)
    if (node.name == "mrk" && node.attribute("mtype") == "seg")
      segments.push_back(&node);
    else
      collect_segments(node, segments);
}

std::vector<const XmlNode*> segments_of(const XmlNode* parent) {
  std::vector<const XmlNode*> segments;
  if (parent != nullptr) collect_segments(*parent, segments);
  return segments;
}

std::string opened(std::string tag) {
  return tag.ends_with("/>") ? tag.erase(tag.size() - 2, 1) : tag;
}

std::string end_tag_for(std::string_view tag) {
  return fmt::format("</{}>", tag.substr(1, tag.find_first_of(" \t\r\n/>") - 1));
}

std::string marked_for_review(std::string target_tag) {
  return with_attribute(with_attribute(std::move(target_tag), "state", "needs-review-translation"),
                        "state-qualifier", "mt-suggestion");
}

class UnitFiller {
 public:
  UnitFiller(EditedCopy& copy, std::string_view line_end) : copy_(copy), line_end_(line_end) {}

  // For XLIFF 1.2. Returns whether it filled anything in.
  bool fill_trans_unit(const XmlNode& unit) {
    const XmlNode* source = unit.child("source");
    const XmlNode* target = unit.child("target");
    const XmlNode* segmented = unit.child("seg-source");
    const std::string_view state = target != nullptr ? target->attribute("state") : "";
    if (source == nullptr || source->is_empty() || unit.attribute("approved") == "yes" ||
        is_listed(state, " final signed-off "))
      return false;
    if (segmented != nullptr && !segmented->is_empty()) source = segmented;
    if (!needs_translation(target, *source, is_listed(state, " new needs-translation ")))
      return fill_empty_segments(segmented, *target);
    write_target(*source, target, marked_for_review(target_tag(*source, target)));
    return true;
  }

  // The same for XLIFF 2.
  bool fill_segment(const XmlNode& segment) {
    const XmlNode* source = segment.child("source");
    const XmlNode* target = segment.child("target");
    const std::string_view state = segment.attribute("state");
    if (source == nullptr || source->is_empty() || is_listed(state, " reviewed final ") ||
        !needs_translation(target, *source, state == "initial"))
      return false;
    copy_.replace(segment.start_tag,
                  with_attribute(with_attribute(raw(segment.start_tag), "state", "translated"),
                                 "subState", "onmt:needs-review"));
    write_target(*source, target, target_tag(*source, target));
    return true;
  }

 private:
  std::string raw(TextSpan span) const { return std::string(copy_.bytes(span)); }

  // Whether the target is untranslated. Some tools copy the source into a new target.
  bool needs_translation(const XmlNode* target, const XmlNode& source, bool is_new) const {
    return target == nullptr || target->is_empty() ||
           (is_new && XliffContent(*target, copy_).text() == XliffContent(source, copy_).text());
  }

  // The target's start tag. A new target gets the source's prefix, namespaces and xml:space.
  std::string target_tag(const XmlNode& source, const XmlNode* target) const {
    if (target != nullptr) return opened(raw(target->start_tag));
    std::string tag = raw(source.start_tag);
    tag.replace(tag.find_first_of(" \t\r\n/>") - source.name.size(), source.name.size(), "target");
    return with_attribute(std::move(tag), "xml:lang", "");
  }

  void write_target(const XmlNode& source, const XmlNode* target, const std::string& tag) {
    const TextSpan place =
        target != nullptr ? target->whole() : TextSpan{source.end_tag.end, source.end_tag.end};
    copy_.replace({place.begin, place.begin},
                  (target != nullptr ? "" : raw(source.indentation)) + tag);
    const TextSpan inside{place.begin, place.begin};
    std::size_t done = source.start_tag.end;
    std::vector<const XmlNode*> parts = segments_of(&source);
    if (parts.empty()) parts = {&source};
    for (const XmlNode* part : parts) {
      copy_.replace(inside, raw({done, part->start_tag.end}));
      write_translation(*part, inside);
      done = part->end_tag.begin;
    }
    copy_.replace(place, raw({done, source.end_tag.begin}) + end_tag_for(tag));
  }

  void write_translation(const XmlNode& source, TextSpan place) {
    if (source.children.empty()) return;
    const auto content = std::make_shared<const XliffContent>(source, copy_);
    copy_.replace(place, {content->text()}, [content, line_end = line_end_](auto texts) {
      return content->xml_of(texts[0], line_end);
    });
  }

  bool fill_empty_segments(const XmlNode* segmented, const XmlNode& target) {
    std::map<std::string_view, const XmlNode*> sources;
    for (const XmlNode* part : segments_of(segmented)) sources[part->attribute("mid")] = part;
    bool has_filled = false;
    for (const XmlNode* part : segments_of(&target)) {
      const auto source = sources.find(part->attribute("mid"));
      if (!part->is_empty() || source == sources.end() || source->second->is_empty()) continue;
      const std::string tag = opened(raw(part->start_tag));
      const TextSpan inside{part->start_tag.begin, part->start_tag.begin};
      copy_.replace(inside, tag);
      write_translation(*source->second, inside);
      copy_.replace(part->whole(), end_tag_for(tag));
      has_filled = true;
    }
    if (has_filled) copy_.replace(target.start_tag, marked_for_review(raw(target.start_tag)));
    return has_filled;
  }

  EditedCopy& copy_;
  std::string line_end_;
};

}  // namespace

bool fill_xliff_unit(const XmlNode& unit, EditedCopy& copy, std::string_view line_end) {
  UnitFiller filler(copy, line_end);
  return unit.name == "segment" ? filler.fill_segment(unit) : filler.fill_trans_unit(unit);
}

}  // namespace onmt
