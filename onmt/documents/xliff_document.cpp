// Fills in the untranslated units of an XLIFF file, and marks them for review.
#include <map>
#include <unordered_map>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/document.h"
#include "onmt/documents/xliff_content.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/file_start.h"
#include "onmt/formats/xliff_states.h"
#include "onmt/text/language.h"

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

std::string failed_checks_of(std::span<const TargetText> translations) {
  std::string names;
  for (const TargetText& target : translations)
    if (names.find(target.failed_checks) == std::string::npos)
      names += (names.empty() ? "" : ", ") + target.failed_checks;
  return names;
}

// The new bytes of one unit: fixed XML, with a translation after each piece but the last.
struct TargetDraft {
  std::vector<std::string> fixed = {""};
  std::vector<InlineContent> contents;
  std::vector<SourceText> texts;
  std::string line_end;

  std::string xml_of(std::span<const TargetText> translations) const {
    const auto append = [&](std::string_view text, std::string& xml) {
      std::string escaped;
      append_as_xml(text, escaped);
      xml += replaced(escaped, "\n", line_end);
    };
    std::string xml = fixed[0];
    for (std::size_t i = 0; i < contents.size(); ++i)
      xml += contents[i].restored(translations[i].text, append) + fixed[i + 1];
    return xml;
  }
};

class XliffEditor {
 public:
  XliffEditor(const Document& document, EditedCopy& copy) : document_(document), copy_(copy) {
    const std::string& xml = copy.original();
    if (std::string_view(xml).substr(0, xml.find('\n')).ends_with('\r')) line_end_ = "\r\n";
  }

  void edit() {
    constexpr std::string_view kUnits = " trans-unit segment ";
    XmlUnitReader{kUnits, [&](const XmlNode& unit, auto) { remember(unit); },
                  [&](const XmlNode& element) { name_target_language(element); }, "xliff"}
        .read(copy_.original(), document_.name);
    declare_utf8_in_xml(copy_);
    XmlUnitReader{kUnits, [&](const XmlNode& unit, auto ancestors) { fill(unit, ancestors); },
                  [&](const XmlNode& element) { enter(element); }}
        .read(copy_.original(), document_.name);
  }

 private:
  void enter(const XmlNode& element) {
    if (element.name == "unit") open_range_.clear();
    if (element.name != "file") return;
    const std::string language(element.attribute("target-language"));
    is_in_other_language_ = languages_differ(canonical_language(language),
                                             canonical_language(document_.target_language));
    if (is_in_other_language_)
      log::warning("{}:{}: this <file> is for '{}', not '{}', and is left as it is.",
                   document_.name, copy_.line_at(element.start_tag.begin), language,
                   document_.target_language);
  }

  void fill(const XmlNode& unit, std::span<const XmlNode> ancestors) {
    const bool is_filled = !is_in_other_language_ && is_translatable(unit, ancestors) &&
                           (unit.name == "segment" ? fill_segment(unit) : fill_trans_unit(unit));
    ++(is_filled ? copy_.filled_entries : copy_.untouched_entries);
    if (const XmlNode* source = unit.child("source"))
      open_range_ = range_open_after(*source, open_range_);
  }

  static bool is_translatable(const XmlNode& unit, std::span<const XmlNode> ancestors) {
    std::string_view value = unit.attribute("translate");
    for (std::size_t i = ancestors.size(); value.empty() && i-- > 0;)
      value = ancestors[i].attribute("translate");
    return value != "no";
  }

  // XLIFF 2 names it in its root, and XLIFF 1.2 in each <file>.
  void name_target_language(const XmlNode& element) {
    if (element.name == "xliff") is_version_2_ = element.attribute("version").starts_with('2');
    const char* key = is_version_2_ ? "trgLang" : "target-language";
    if (element.name != (is_version_2_ ? "xliff" : "file") || !element.attribute(key).empty())
      return;
    if (!document_.target_language.empty())
      copy_.replace(element.start_tag,
                    with_attribute(copy_.bytes(element.start_tag), key,
                                   canonical_language(document_.target_language)));
    else if (is_version_2_)
      log::warning("{}:{}: XLIFF 2 with targets needs a trgLang here. Give -tgt_lang.",
                   document_.name, copy_.line_at(element.start_tag.begin));
  }

  // A translation is reused only where its inline codes are those of its source, in their order.
  void remember(const XmlNode& unit) {
    const XmlNode *source = unit.child("source"), *target = unit.child("target");
    if (source == nullptr || target == nullptr || target->is_empty()) return;
    const XmlNode& stated = unit.name == "segment" ? unit : *target;
    if (is_machine_draft(stated.attribute("state"), stated.attribute("state-qualifier"),
                         stated.attribute("subState")) ||
        is_listed(stated.attribute("state"), " new needs-translation "))
      return;
    const InlineContent from = xliff_content(*source, copy_), to = xliff_content(*target, copy_);
    const auto bytes = &InlineContent::Code::bytes;
    if (from.text() != to.text() && std::ranges::equal(from.codes(), to.codes(), {}, bytes, bytes))
      known_.try_emplace(from.text(), to.text());
  }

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
    TargetDraft draft =
        needs_translation(target, *source, is_listed(state, " new needs-translation "))
            ? draft_of(*source)
            : draft_of_empty_segments(segmented, *target);
    if (draft.texts.empty()) return false;

    std::vector<SourceText> texts = std::move(draft.texts);
    copy_.replace(place_of(*source, target), std::move(texts),
                  [draft = std::move(draft), tag = target_tag(*source, target),
                   indentation = indentation_of(*source), is_new = target == nullptr](auto found) {
                    const bool is_stored = std::ranges::all_of(found, &TargetText::is_stored);
                    std::string xml =
                        (is_new ? indentation : "") +
                        with_attribute(with_attribute(tag, "state", "needs-review-translation"),
                                       "state-qualifier",
                                       is_stored ? "leveraged-tm" : "mt-suggestion") +
                        draft.xml_of(found) + end_tag_for(tag);
                    const std::string prefix = tag.substr(1, tag.find("target") - 1);
                    if (const std::string failed = failed_checks_of(found); !failed.empty())
                      xml += fmt::format(R"({0}<{1}note from="onmt">Failed checks: {2}</{1}note>)",
                                         indentation, prefix, failed);
                    return xml;
                  });
    return true;
  }

  // The same for XLIFF 2, where a segment without a state is in the state "initial".
  bool fill_segment(const XmlNode& segment) {
    const XmlNode* source = segment.child("source");
    const XmlNode* target = segment.child("target");
    const std::string_view state = segment.attribute("state");
    if (source == nullptr || source->is_empty() || is_listed(state, " reviewed final ") ||
        !needs_translation(target, *source, state.empty() || state == "initial"))
      return false;
    TargetDraft draft = draft_of(*source);
    std::vector<SourceText> texts = std::move(draft.texts);
    const TextSpan place = place_of(*source, target);
    const std::string tag = target_tag(*source, target);
    const std::string before = copy_.bytes({segment.start_tag.end, place.begin}) +
                               (target != nullptr ? "" : indentation_of(*source)) + tag;
    copy_.replace({segment.start_tag.begin, place.end}, std::move(texts),
                  [draft = std::move(draft), before, tag,
                   start = with_attribute(copy_.bytes(segment.start_tag), "state", "translated")](
                      auto found) {
                    const char* sub_state = failed_checks_of(found).empty() ? "onmt:needs-review"
                                                                            : "onmt:failed-checks";
                    return with_attribute(start, "subState", sub_state) + before +
                           draft.xml_of(found) + end_tag_for(tag);
                  });
    return true;
  }

  // Whether the target is untranslated. Some tools copy the source into a new target.
  bool needs_translation(const XmlNode* target, const XmlNode& source, bool is_new) const {
    return target == nullptr || target->is_empty() ||
           (is_new && xliff_content(*target, copy_).text() == xliff_content(source, copy_).text());
  }

  static TextSpan place_of(const XmlNode& source, const XmlNode* target) {
    return target != nullptr ? target->whole() : TextSpan{source.end_tag.end, source.end_tag.end};
  }

  std::string indentation_of(const XmlNode& node) const {
    const std::size_t end = node.start_tag.begin;
    return copy_.bytes({copy_.original().find_last_not_of(" \t\r\n", end - 1) + 1, end});
  }

  // The target's start tag. A new target gets the source's prefix, namespaces and xml:space.
  std::string target_tag(const XmlNode& source, const XmlNode* target) const {
    if (target != nullptr) return opened(copy_.bytes(target->start_tag));
    std::string tag = copy_.bytes(source.start_tag);
    tag.replace(tag.find_first_of(" \t\r\n/>") - source.name.size(), source.name.size(), "target");
    return with_attribute(std::move(tag), "xml:lang", "");
  }

  void add_translation(const XmlNode& source, TargetDraft& draft) const {
    const std::string& text =
        draft.contents.emplace_back(xliff_content(source, copy_, open_range_)).text();
    const auto known = known_.find(text);
    draft.texts.push_back(
        {.text = text,
         .known = known != known_.end() ? std::optional(known->second) : std::nullopt});
    draft.fixed.emplace_back();
  }

  // The inside of a target, with the source's <mrk> segments.
  TargetDraft draft_of(const XmlNode& source) const {
    TargetDraft draft{.line_end = line_end_};
    std::size_t done = source.start_tag.end;
    std::vector<const XmlNode*> parts = segments_of(&source);
    if (parts.empty()) parts = {&source};
    for (const XmlNode* part : parts) {
      draft.fixed.back() += copy_.bytes({done, part->start_tag.end});
      add_translation(*part, draft);
      done = part->end_tag.begin;
    }
    draft.fixed.back() += copy_.bytes({done, source.end_tag.begin});
    return draft;
  }

  TargetDraft draft_of_empty_segments(const XmlNode* segmented, const XmlNode& target) const {
    std::map<std::string_view, const XmlNode*> sources;
    for (const XmlNode* part : segments_of(segmented)) sources[part->attribute("mid")] = part;
    TargetDraft draft{.line_end = line_end_};
    std::size_t done = target.start_tag.end;
    for (const XmlNode* part : segments_of(&target)) {
      const auto source = sources.find(part->attribute("mid"));
      if (!part->is_empty() || source == sources.end() || source->second->is_empty()) continue;
      const std::string tag = opened(copy_.bytes(part->start_tag));
      draft.fixed.back() += copy_.bytes({done, part->start_tag.begin}) + tag;
      add_translation(*source->second, draft);
      draft.fixed.back() = end_tag_for(tag);
      done = part->end_tag.end;
    }
    draft.fixed.back() += copy_.bytes({done, target.end_tag.begin});
    return draft;
  }

  const Document& document_;
  EditedCopy& copy_;
  std::string line_end_ = "\n";
  bool is_version_2_ = false;
  bool is_in_other_language_ = false;
  std::string open_range_;
  std::unordered_map<std::string, std::string> known_;  // The file's own translations.
};

// XLIFF 2 names the languages in its root, and XLIFF 1.2 in each <file>, of which the first counts.
void read_xliff_languages(std::string_view start, Document& document) {
  start = start.substr(0, start.find("</file"));
  const auto language = [&](std::string_view root_key, std::string_view file_key) {
    const std::string code = language_after(root_key, start.substr(0, start.find("<file")));
    return code.empty() ? language_after(file_key, start) : code;
  };
  document.source_language = language("srcLang", "source-language");
  document.target_language = language("trgLang", "target-language");
}

}  // namespace

const DocumentFormat kXliffDocument = {
    .name = "xliff",
    .extensions = " xlf xliff sdlxliff ",
    .edit = [](const Document& document, EditedCopy& copy) { XliffEditor(document, copy).edit(); },
    .has_signature = [](std::string_view start) { return kXliff.recognizes(start); },
    .declared_encoding = declared_encoding,
    .read_languages = read_xliff_languages,
    .holds_messages = true,
    .max_bytes = Index(1) << 30};

}  // namespace onmt
