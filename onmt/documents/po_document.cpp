// Fills in the empty entries of a PO file, and marks them as fuzzy.
#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/accelerator.h"
#include "onmt/documents/document.h"
#include "onmt/documents/format_string.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/documents/translation_memory.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/file_start.h"
#include "onmt/formats/plural_forms.h"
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

Index count_placeholders(std::string_view text) {
  Index count = 0;
  for (std::size_t at = 0; at < text.size(); ++at)
    count += placeholder_length(text, at) > 0 ? 1 : 0;
  return count;
}

bool has_tilde_directives(const PoEntry& entry) {
  return entry.flags.find("lisp-") != std::string::npos ||
         entry.flags.find("scheme-") != std::string::npos;
}

// A msgid or a msgid_plural, without its accelerator's mark and its directives.
struct PoMessage {
  PoMessage(std::string text, const PoEntry& entry, char marker)
      : accelerator(text, marker == 0 && has_tilde_directives(entry) ? '_' : marker),
        format(text, entry.flags) {}

  std::string restored(const TargetText& target) const {
    return target.is_stored ? target.text : format.restored(accelerator.marked(target.text));
  }

  Accelerator accelerator;
  FormatString format;
};

// All that an entry's new lines are made of.
struct PoDraft {
  std::string head;  // From the flags, with "fuzzy" among them, up to the msgstr.
  std::string line_end;
  std::vector<PoMessage> messages;
  std::vector<int> forms;  // For each plural form, the index of its message.

  std::string operator()(std::span<const TargetText> targets) const {
    std::string lines;
    for (const TargetText& target : targets)
      if (lines.empty() && !target.failed_checks.empty())
        lines = "# onmt: failed checks: " + target.failed_checks + line_end;
    lines += head;
    if (forms.empty()) lines += po_field("msgstr", messages[0].restored(targets[0]), line_end);
    for (std::size_t form = 0; form < forms.size(); ++form)
      lines += (form > 0 ? line_end : "") +
               po_field(fmt::format("msgstr[{}]", form),
                        messages[forms[form]].restored(targets[forms[form]]), line_end);
    return lines;
  }
};

class PoEditor {
 public:
  PoEditor(const Document& document, EditedCopy& copy)
      : document_(document), copy_(copy), text_(copy.original()) {
    // This is how LineReader finds a file's line ending.
    const std::size_t feed = text_.find('\n');
    if (feed == std::string_view::npos || feed + 1 == text_.size())
      line_end_ = text_.find('\r') < feed - 1 ? "\r" : "\n";
    else
      line_end_ = feed > 0 && text_[feed - 1] == '\r' ? "\r\n" : "\n";
  }

  void edit() {
    for_each_entry([&](PoEntry& entry) {
      if (!entry.is_fuzzy && !entry.fields["msgid"].empty() && !entry.fields["msgstr"].empty())
        known_.add(entry.fields["msgid"], entry.fields["msgstr"], entry.fields["msgctxt"]);
    });
    for_each_entry([&](PoEntry& entry) {
      if (entry.fields["msgid"].empty() && !entry.fields.contains("msgctxt"))
        return take_header(entry);
      const bool is_open = is_untranslated(entry) && !entry.fields["msgid"].empty();
      if (is_open) fill(entry);
      ++(is_open ? copy_.filled_entries : copy_.untouched_entries);
    });
  }

 private:
  void for_each_entry(FunctionRef<void(PoEntry&)> visit) const {
    PoEntries entries({bytes_in_memory(text_), document_.name, document_.reading.strict()});
    for (PoEntry entry; entries.next(entry);) visit(entry);
  }

  // The span of a line, without its line ending or a byte-order mark. Numbers must not decrease.
  TextSpan line(Index number) {
    const auto end = [&] { return std::min(text_.find(line_end_.back(), start_), text_.size()); };
    for (; number_ < number; ++number_) start_ = std::min(end() + 1, text_.size());
    const std::string_view text = TextSpan{start_, end()}.of(text_);
    return {start_ + (text.starts_with("\xEF\xBB\xBF") ? 3 : 0),
            start_ + text.find_last_not_of("\r\n") + 1};
  }

  void take_header(PoEntry& header) {
    constexpr int kMaxForms = 100;
    constexpr std::string_view kMarkerKey = "X-Accelerator-Marker: ";
    const std::string& text = header.fields["msgstr"];
    plurals_ = PluralForms::in_header(text);
    const bool is_template =
        text.find("nplurals") == std::string::npos || text.find("INTEGER") != std::string::npos;
    if (plurals_ ? plurals_->count() > kMaxForms : !is_template) plurals_fault_line_ = header.line;
    if (const std::size_t at = text.find(kMarkerKey);
        at != std::string::npos && std::ispunct(std::uint8_t(text[at + kMarkerKey.size()])) != 0)
      marker_ = text[at + kMarkerKey.size()];
    for (Index number = header.msgstr_line; number <= header.last_line; ++number)
      declare_utf8(line(number));
  }

  void declare_utf8(TextSpan span) {
    constexpr std::string_view kKey = "charset=";
    const std::size_t at = span.of(text_).find(kKey);
    if (at == std::string_view::npos) return;
    const std::size_t begin = span.begin + at + kKey.size();
    SyntaxCursor charset(text_, begin);
    if (charset.take_name("-_") && to_lower(charset.taken()) != "utf-8")
      copy_.replace({begin, begin + charset.length()}, "UTF-8");
  }

  // The form for 1 takes the singular, unless it serves other numbers too and the singular would
  // not show them, as "One dog" would not show Russian's 21.
  std::vector<int> messages_of_forms(const PoEntry& entry,
                                     const std::vector<PoMessage>& messages) const {
    if (plurals_fault_line_ > 0)
      throw InputError(
          "{}:{}: the header's Plural-Forms cannot be evaluated. 'msgfmt -c' tells more.",
          document_.name, plurals_fault_line_);
    const PluralForms plurals = plurals_.value_or(PluralForms());
    std::vector<int> forms(plurals.count(), 1);
    while (!plurals_ && entry.fields.contains(fmt::format("msgstr[{}]", forms.size())))
      forms.push_back(1);
    const bool shows_number = count_placeholders(messages[0].format.content().text()) ==
                              count_placeholders(messages[1].format.content().text());
    if (plurals.count() > 1 && (plurals.has_form_for_one_alone() || shows_number))
      forms[plurals.form_for(1)] = 0;
    return forms;
  }

  void fill(PoEntry& entry) {
    if (std::max(entry.flags_line, entry.line) > entry.msgstr_line)
      throw InputError("{}:{}: msgstr must come last in an entry. 'msgfmt -c' tells more.",
                       document_.name, entry.msgstr_line);
    PoDraft draft{.line_end = line_end_};
    std::vector<SourceText> texts;
    for (const char* keyword : {"msgid", "msgid_plural"}) {
      if (!entry.fields.contains(keyword)) continue;
      const std::string &message = entry.fields[keyword], &context = entry.fields["msgctxt"];
      const FormatString& format = draft.messages.emplace_back(message, entry, marker_).format;
      const bool is_plural = entry.fields.contains("msgid_plural");
      texts.push_back({format.content().text(), message, context, known_.find(message, context),
                       entry.line, [format, is_plural](std::string_view stored) {
                         return format.admits(stored, /*may_omit=*/is_plural);
                       }});
    }
    if (texts.size() > 1) draft.forms = messages_of_forms(entry, draft.messages);

    const TextSpan first = line(entry.flags_line > 0 ? entry.flags_line : entry.opening_line);
    draft.head = copy_.bytes({first.begin, line(entry.msgstr_line).begin});
    if (const std::size_t flags = draft.head.find("#,") + 2; entry.flags_line > 0)
      draft.head.insert(
          flags, is_blank(copy_.bytes({first.begin + flags, first.end})) ? " fuzzy" : " fuzzy,");
    else
      draft.head.insert(0, "#, fuzzy" + line_end_);
    copy_.replace({first.begin, line(entry.last_line).end}, std::move(texts), std::move(draft));
  }

  const Document& document_;
  EditedCopy& copy_;
  std::string_view text_;
  std::string line_end_;
  Index number_ = 1;  // The number of the line that starts at start_.
  std::size_t start_ = 0;
  TranslationMemory known_;
  std::optional<PluralForms> plurals_;  // A template's header leaves them open.
  Index plurals_fault_line_ = 0;
  char marker_ = 0;
};

void read_po_languages(std::string_view start, Document& document) {
  document.source_language = language_after("X-Source-Language", start);
  document.target_language = language_after("\"Language:", start);
}

}  // namespace

const DocumentFormat kPoDocument = {
    .name = "po",
    .extensions = " po pot ",
    .edit = [](const Document& document, EditedCopy& copy) { PoEditor(document, copy).edit(); },
    .has_signature = [](std::string_view start) { return kPo.recognizes(start); },
    .declared_encoding = declared_encoding,
    .read_languages = read_po_languages,
    .holds_messages = true,
    .max_bytes = Index(1) << 30};

}  // namespace onmt
