// Streams through an XLIFF file, and fills in each untranslated unit.
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/xliff_content.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/xml_stream.h"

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

// Fills in one <trans-unit> of XLIFF 1.2 or <segment> of XLIFF 2, and flags it for review.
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

// Builds the tree of each unit in turn.
class XliffUnits : public XmlStream {
 public:
  XliffUnits(Document document, EditedCopy& copy)
      : XmlStream(std::move(document.text), document.name), copy_(copy) {}

  DocumentCounts counts;

 private:
  void element_started(const Element& element) override {
    if (depth() == 1) take_root(element);
    const std::string_view own = element.attribute("translate");
    translates_.push_back(own.empty() ? translates_.back() : own != "no");
    if (open_.empty() && element.name != "trans-unit" && element.name != "segment")
      return copy_.settle(token_begin());

    XmlNode node{.name = std::string(element.name), .start_tag = {token_begin(), token_end()}};
    for (const char* key :
         {"approved", "id", "mid", "mtype", "rid", "startRef", "state", "translate"})
      if (!element.attribute(key).empty())
        node.attributes.emplace_back(key, element.attribute(key));
    if (!open_.empty()) {
      const std::string_view before = copy_.bytes({open_[0].start_tag.begin, token_begin()});
      node.indentation = {open_[0].start_tag.begin + before.find_last_not_of(" \t\r\n") + 1,
                          token_begin()};
    }
    open_.push_back(std::move(node));
    check_size();
  }

  void element_ended(std::string_view /*element*/) override {
    const bool translates = translates_.back();
    translates_.pop_back();
    if (open_.empty()) return;
    XmlNode node = std::move(open_.back());
    open_.pop_back();
    node.end_tag = {token_begin(), token_end()};
    if (!open_.empty()) return open_.back().children.push_back(std::move(node));

    UnitFiller filler(copy_, line_end_);
    const bool is_filled = translates && (node.name == "segment" ? filler.fill_segment(node)
                                                                 : filler.fill_trans_unit(node));
    ++(is_filled ? counts.translated : counts.untouched);
    copy_.settle(token_end());
  }

  void text_found(std::string_view text) override {
    if (open_.empty()) return;
    std::vector<XmlNode>& siblings = open_.back().children;
    if (siblings.empty() || !siblings.back().name.empty()) siblings.emplace_back();
    siblings.back().text += text;
    check_size();
  }

  void check_size() const {
    if (Index(token_begin() - open_[0].start_tag.begin) > kMaxLineBytes)
      throw InputError("{}:{}: a unit is longer than {} MiB. Split it into sentences.", name(),
                       line(), kMaxLineBytes >> 20);
  }

  void take_root(const Element& root) {
    if (root.name != "xliff")
      throw InputError("{}:{}: the root is <{}>, so this is not XLIFF. Check -input_format.",
                       name(), line(), root.name);
    if (root.attribute("version").starts_with('2') && root.attribute("trgLang").empty())
      log::warning("{}:{}: XLIFF 2 with targets needs a trgLang here. Add it.", name(), line());
    const std::string_view start = copy_.from(0);
    if (start.substr(0, start.find('\n')).ends_with('\r')) line_end_ = "\r\n";
    declare_utf8(start.substr(0, token_begin()));
  }

  void declare_utf8(std::string_view prolog) {
    const std::size_t key = prolog.substr(0, prolog.find("?>")).find("encoding");
    if (key == std::string_view::npos || prolog.find("<?xml ") != prolog.find('<')) return;
    const std::size_t begin = prolog.find_first_of("\"'", key) + 1;
    const TextSpan encoding{begin, prolog.find_first_of("\"'", begin)};
    if (to_lower(encoding.of(prolog)) != "utf-8") copy_.replace(encoding, "UTF-8");
  }

  EditedCopy& copy_;
  std::string line_end_ = "\n";
  std::vector<bool> translates_ = {true};  // For each open element.
  std::vector<XmlNode> open_;              // The unit, and the open elements inside it.
};

// XLIFF 2 names the languages in its root, and XLIFF 1.2 in each <file>.
void read_xliff_languages(std::string_view start, Document& document) {
  const auto language = [&](std::string_view root_key, std::string_view file_key) {
    const std::string code = language_after(root_key, start.substr(0, start.find("<file")));
    return code.empty() ? language_after(file_key, start) : code;
  };
  document.source_language = language("srcLang", "source-language");
  document.target_language = language("trgLang", "target-language");
}

DocumentCounts fill_xliff(Document document, EditedCopy& copy) {
  XliffUnits units(std::move(document), copy);
  while (!units.has_ended()) units.feed();
  return units.counts;
}

}  // namespace

const DocumentFormat kXliffDocument = {
    "xliff", [](std::string_view, std::string_view start) { return kXliff.recognizes(start); },
    read_xliff_languages, fill_xliff};

}  // namespace onmt
