// Word's DOCX. A paragraph is translated as one text, in which each change of format is a tag.
#include <map>

#include "onmt/base/error.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/document.h"
#include "onmt/documents/xml_units.h"
#include "onmt/documents/zip_archive.h"

namespace onmt {
namespace {

constexpr Index kMaxDocxBytes = Index(512) << 20;

bool holds_runs(const XmlNode& node) {
  return is_listed(node.name, " bdo customXml dir hyperlink ins moveTo smartTag ") ||
         (node.name == "fldSimple" && node.attribute("instr").find("HYPERLINK") < 2);
}

bool holds_paragraph(const XmlNode& node) {
  return node.name == "p" || std::ranges::any_of(node.children, holds_paragraph);
}

// Consecutive runs, as content to translate and as runs again.
class DocxRuns {
 public:
  DocxRuns(std::span<const XmlNode> nodes, const EditedCopy& copy) {
    std::map<std::string, std::size_t> bytes_by_format;
    for (const XmlNode& node : nodes)
      if (node.name == "r") bytes_by_format[format_of(node, copy)] += node.all_text().size();
    if (!bytes_by_format.empty())
      usual_format_ = std::ranges::max_element(bytes_by_format, {}, [](const auto& entry) {
                        return entry.second;
                      })->first;
    add(nodes, copy);
  }

  const InlineContent& content() const { return content_; }

  std::string operator()(std::span<const TargetText> translations) const {
    std::string xml;
    const std::string* format = &usual_format_;
    for (const InlineContent::Piece& piece : content_.pieces_of(translations[0].text)) {
      std::string text;
      append_as_xml(piece.text, text);
      if (!text.empty())
        xml +=
            run_of(*format, fmt::format(R"(<{0}t xml:space="preserve">{1}</{0}t>)", prefix_, text));
      if (piece.code == InlineContent::kNone) continue;
      const InlineContent::Code& code = content_.codes()[piece.code];
      if (const auto own = formats_.find(piece.code); own != formats_.end()) format = &own->second;
      if (formats_.contains(code.start)) format = &usual_format_;
      xml += code.bytes;
    }
    return xml;
  }

 private:
  using enum InlineContent::Kind;

  static std::string format_of(const XmlNode& run, const EditedCopy& copy) {
    const XmlNode* properties = run.child("rPr");
    return properties != nullptr ? copy.bytes(properties->whole()) : "";
  }

  std::string run_of(std::string_view format, std::string_view inside) const {
    return fmt::format("<{0}r>{1}{2}</{0}r>", prefix_, format, inside);
  }

  void add(std::span<const XmlNode> nodes, const EditedCopy& copy) {
    for (const XmlNode& node : nodes) {
      if (node.name == "r") {
        add_run(node, copy);
      } else if (holds_runs(node) && !node.children.empty()) {
        switch_format(usual_format_);
        TextSpan head = node.start_tag;
        std::span<const XmlNode> inside = node.children;
        if (const XmlNode* properties = node.child(node.name + "Pr")) {  // They must stay first.
          head.end = properties->end_tag.end;
          inside = inside.subspan(properties - inside.data() + 1);
        }
        const std::size_t first = content_.add({start, copy.bytes(head)});
        add(inside, copy);
        content_.add({end, copy.bytes(node.end_tag), /*keeps_order=*/false, first});
      } else if (!node.name.empty() &&
                 node.name != "proofErr") {  // That marks the source's spelling.
        const bool is_content = is_listed(node.name, " fldSimple oMath ");
        content_.add({is_content ? placeholder : mark, copy.bytes(node.whole()), !is_content});
      }
    }
    switch_format(usual_format_);
  }

  void add_run(const XmlNode& run, const EditedCopy& copy) {
    const std::string tag = copy.bytes(run.start_tag), format = format_of(run, copy);
    prefix_ = tag.substr(1, tag.find_first_of(" \t\r\n/>") - 2);
    for (const XmlNode& node : run.children) {
      if (node.name == "t") {
        const std::string text = node.all_text();
        switch_format(format);
        content_.add_text(node.attribute("space") == "preserve"
                              ? text
                              : trimmed(text, {0, text.size()}).of(text));
      } else if (node.name == "noBreakHyphen") {
        content_.add_text("\u2011");
      } else if (!node.name.empty() &&
                 !is_listed(node.name, " rPr softHyphen lastRenderedPageBreak ")) {
        const bool ends_sentence = is_listed(node.name, " br cr fldChar instrText ptab tab ");
        content_.add({ends_sentence ? boundary : mark, run_of(format, copy.bytes(node.whole())),
                      /*keeps_order=*/true});
      }
    }
  }

  void switch_format(const std::string& format) {
    if (format == (open_ != InlineContent::kNone ? formats_[open_] : usual_format_)) return;
    if (open_ != InlineContent::kNone)
      content_.add({.kind = end, .start = std::exchange(open_, InlineContent::kNone)});
    if (format == usual_format_) return;
    open_ = content_.add({start});
    formats_[open_] = format;
  }

  InlineContent content_;
  std::string prefix_;  // Such as "w:".
  std::string usual_format_;
  std::map<std::size_t, std::string> formats_;  // By the start code that stands for each.
  std::size_t open_ = InlineContent::kNone;
};

// Text boxes and content controls lie between stretches of runs, and are edited by themselves.
void edit_runs_of(const XmlNode& parent, EditedCopy& copy) {
  if (parent.name == "t") {  // It shares its run with a text box.
    InlineContent content;
    content.add_text(parent.all_text());
    return copy.translate(parent.inside(), std::move(content), append_as_xml);
  }
  const auto is_apart = [&](const XmlNode& node) {
    return (!is_listed(parent.name, " p sdtContent ") && !holds_runs(parent)) ||
           node.name == "sdt" || node.name.ends_with("Pr") || holds_paragraph(node);
  };
  const auto is_text = [](const XmlNode& node) { return node.name.empty(); };
  for (auto first = parent.children.begin(); first != parent.children.end();) {
    if (is_text(*first) || is_apart(*first)) {
      edit_runs_of(*first++, copy);
      continue;
    }
    auto last = std::find_if(first, parent.children.end(), is_apart);
    while (is_text(last[-1])) --last;
    if (DocxRuns runs({first, last}, copy); runs.content().has_words()) {
      std::vector<SourceText> texts = {{runs.content().text()}};
      copy.replace({first->start_tag.begin, last[-1].end_tag.end}, std::move(texts),
                   std::move(runs));
    }
    first = last;
  }
}

bool is_text_part(std::string_view name) {
  return name.ends_with(".xml") &&
         std::ranges::any_of(std::array{"word/document", "word/header", "word/footer",
                                        "word/footnotes", "word/endnotes", "word/comments."},
                             [&](const char* start) { return name.starts_with(start); });
}

void edit_docx(const Document& document, EditedCopy& copy) {
  std::vector<ZipEntry> members = unzipped(copy.original(), document.name, document.max_bytes);
  std::map<std::size_t, EditedCopy> parts;  // By member.
  std::vector<SourceText> texts;
  for (std::size_t m = 0; m < members.size(); ++m) {
    if (!is_text_part(members[m].name)) continue;
    EditedCopy& part = parts.emplace(m, EditedCopy(std::move(members[m].bytes))).first->second;
    XmlUnitReader{" p ", [&](const XmlNode& paragraph, auto) { edit_runs_of(paragraph, part); }}
        .read(part.original(), document.name + ": " + members[m].name);
    // A paragraph's number stands for its line.
    for (const SourceText& text : part.texts())
      texts.push_back({.text = text.text, .line = std::ssize(texts) + 1});
  }
  if (parts.empty())
    throw InputError("'{}' has no word/document.xml. Save it as a Word document.", document.name);
  copy.replace(
      {0, copy.original().size()}, std::move(texts),
      [members = std::move(members), parts = std::move(parts)](std::span<const TargetText> found) {
        std::vector<ZipEntry> edited = members;
        for (const auto& [m, part] : parts) {
          edited[m].bytes = part.result(found.first(part.texts().size()));
          found = found.subspan(part.texts().size());
        }
        return zipped(edited);
      });
}

}  // namespace

const DocumentFormat kDocxDocument = {.name = "docx",
                                      .extensions = " docx ",
                                      .edit = edit_docx,
                                      .has_signature =
                                          [](std::string_view start) {
                                            return start.starts_with("PK\3\4") &&
                                                   start.find("word/") != std::string_view::npos;
                                          },
                                      .is_binary = true,
                                      .max_bytes = kMaxDocxBytes};

}  // namespace onmt
