// Fills in the empty entries of a PO file, and marks them as fuzzy.
#include <algorithm>
#include <charconv>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/edited_copy.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/po_entries.h"

namespace onmt {
namespace {

// A text of several lines gets one quoted string for each line, as gettext writes it.
std::string po_field(std::string_view keyword, std::string_view text, std::string_view line_end) {
  if (text.empty() || text.find('\n') >= text.size() - 1)
    return fmt::format("{} {}", keyword, po_string(text));
  std::string field = fmt::format("{} \"\"", keyword);
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
    field.append(line_end).append(po_string(text.substr(0, size)));
    text.remove_prefix(size);
  }
  return field;
}

bool is_untranslated(const PoEntry& entry) {
  return !entry.is_fuzzy && std::ranges::all_of(entry.fields, [](const auto& field) {
    return !field.first.starts_with("msgstr") || field.second.empty();
  });
}

class PoFiller {
 public:
  PoFiller(std::string name, EditedCopy& copy) : name_(std::move(name)), copy_(copy) {}

  void take(PoEntry& entry) {
    if (line_end_.empty()) find_line_end();
    if (entry.fields["msgid"].empty() && !entry.fields.contains("msgctxt")) {
      take_header(entry);
    } else if (is_untranslated(entry) && !entry.fields["msgid"].empty()) {
      if (std::max(entry.flags_line, entry.line) > entry.msgstr_line)
        throw InputError("{}:{}: msgstr must come last in an entry. 'msgfmt -c' tells more.", name_,
                         entry.msgstr_line);
      mark_as_fuzzy(entry);
      fill(entry);
      ++counts_.translated;
    } else {
      ++counts_.untouched;
    }
    line(entry.last_line + 1);
    copy_.settle(start_);
  }

  DocumentCounts counts() const { return counts_; }

 private:
  // Detects the file's line ending as LineReader does. One entry must have been read.
  void find_line_end() {
    const std::string_view start = copy_.from(0);
    const std::size_t feed = start.find('\n');
    if (feed >= start.size() - 1)
      line_end_ = "\r";
    else
      line_end_ = feed > 0 && start[feed - 1] == '\r' ? "\r\n" : "\n";
  }

  // The span of a line, without its line ending or a byte-order mark. Numbers must not decrease.
  TextSpan line(Index number) {
    const auto size = [&] {
      return std::min(copy_.from(start_).find(line_end_.back()), copy_.from(start_).size());
    };
    for (; number_ < number; ++number_) start_ += std::min(size() + 1, copy_.from(start_).size());
    const std::string_view text = copy_.from(start_).substr(0, size());
    return {start_ + (text.starts_with("\xEF\xBB\xBF") ? 3 : 0),
            start_ + text.find_last_not_of("\r\n") + 1};
  }

  void take_header(PoEntry& header) {
    const std::string text = replaced(header.fields["msgstr"], " ", "");
    singular_form_ = first_plural_is_singular(text) ? 0 : 1;
    if (const std::size_t at = text.find("nplurals="); at != std::string::npos) {
      constexpr int kMaxForms = 100;
      std::from_chars(&text[text.find('=', at) + 1], text.data() + text.size(), plural_forms_);
      if (plural_forms_ < 0 || plural_forms_ > kMaxForms)
        throw InputError("{}:{}: no language has {} plural forms. Correct nplurals in the header.",
                         name_, header.line, plural_forms_);
    }
    for (Index number = header.msgstr_line; number <= header.last_line; ++number)
      declare_utf8(line(number));
  }

  void declare_utf8(TextSpan span) {
    constexpr std::string_view kKey = "charset=";
    const std::size_t at = copy_.bytes(span).find(kKey);
    if (at == std::string_view::npos) return;
    SyntaxCursor charset(copy_.bytes(span), at + kKey.size());
    const std::size_t begin = span.begin + at + kKey.size();
    if (charset.take_name("-_") && to_lower(charset.taken()) != "utf-8")
      copy_.replace({begin, begin + charset.length()}, "UTF-8");
  }

  void mark_as_fuzzy(const PoEntry& entry) {
    const TextSpan span = line(entry.flags_line > 0 ? entry.flags_line : entry.opening_line);
    if (entry.flags_line == 0)
      return copy_.replace({span.begin, span.begin}, "#, fuzzy" + line_end_);
    const std::size_t flags = span.begin + copy_.bytes(span).find("#,") + 2;
    copy_.replace({flags, flags}, is_blank(copy_.bytes({flags, span.end})) ? " fuzzy" : " fuzzy,");
  }

  void fill(PoEntry& entry) {
    const std::size_t begin = line(entry.msgstr_line).begin;
    const TextSpan span{begin, line(entry.last_line).end};
    if (!entry.fields.contains("msgid_plural"))
      return copy_.replace(span, {entry.fields["msgid"]}, [line_end = line_end_](auto texts) {
        return po_field("msgstr", texts[0], line_end);
      });

    int forms = plural_forms_;
    if (forms == 0)  // A template's header leaves the number open.
      for (forms = 2; entry.fields.contains(fmt::format("msgstr[{}]", forms));) ++forms;
    const int singular = forms > 1 ? singular_form_ : -1;
    copy_.replace(span, {entry.fields["msgid"], entry.fields["msgid_plural"]},
                  [forms, singular, line_end = line_end_](auto texts) {
                    std::string fields;
                    for (int form = 0; form < forms; ++form)
                      fields += (form > 0 ? line_end : "") +
                                po_field(fmt::format("msgstr[{}]", form),
                                         texts[form == singular ? 0 : 1], line_end);
                    return fields;
                  });
  }

  std::string name_;
  EditedCopy& copy_;
  DocumentCounts counts_;
  std::string line_end_;
  Index number_ = 1;  // The number of the line that starts at start_.
  std::size_t start_ = 0;
  int plural_forms_ = 0;
  int singular_form_ = 0;
};

void read_po_languages(std::string_view start, Document& document) {
  document.source_language = language_after("X-Source-Language", start);
  document.target_language = language_after("\"Language:", start);
}

DocumentCounts fill_po(Document document, EditedCopy& copy) {
  PoEntries entries({std::move(document.text), document.name, document.reading.strict()});
  PoFiller filler(document.name, copy);
  for (PoEntry entry; entries.next(entry);) filler.take(entry);
  return filler.counts();
}

}  // namespace

const DocumentFormat kPoDocument = {
    "po", [](std::string_view, std::string_view start) { return kPo.recognizes(start); },
    read_po_languages, fill_po};

}  // namespace onmt
