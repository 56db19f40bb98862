// gettext's PO files. A plural entry gives two pairs; a fuzzy one counts as untranslated.
#include <deque>

#include <fmt/core.h>
#include "onmt/base/unicode.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/plural_forms.h"
#include "onmt/formats/po_entries.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

// The language in a header line such as "Language: sr_RS@latin". Empty for a template or locale C.
std::string po_language(const std::string& header, const std::string& key) {
  std::string code;
  for_each_part(header, '\n', [&](std::string_view line) {
    if (!to_lower(line).starts_with(to_lower(key) + ":")) return;
    line.remove_prefix(key.size() + 1);
    code = canonical_language(with_single_spaces(line.substr(0, line.find_first_of("@."))));
  });
  return code;
}

class PoReader : public PairStream {
 public:
  explicit PoReader(CorpusFile& file)
      : is_source_given_(!file.options.languages[kSource].empty()), entries_(file.lines()) {}

  BySide<std::string> side_names() const override { return languages_; }
  bool names_are_languages() const override { return true; }

  bool next(SentencePair& pair) override {
    for (PoEntry entry; ready_.empty() && entries_.next(entry);) take(entry);
    if (ready_.empty()) return false;
    pair = std::move(ready_.front());
    ready_.pop_front();
    return true;
  }

 private:
  void take(PoEntry& entry) {
    const auto add = [&](const char* source, const std::string& target) {
      if (entry.fields.contains(source) && entry.fields.contains(target) &&
          !entry.fields[source].empty())
        ready_.push_back(
            {.line = entry.line,
             .text = {entry.fields[source], entry.is_fuzzy ? "" : entry.fields[target]},
             .context = entry.fields["msgctxt"]});
    };
    if (entry.fields["msgid"].empty()) read_header(entry.fields["msgstr"]);
    add("msgid", "msgstr");
    const int singular = plurals_.form_for(1), plural = plurals_.form_for(5);
    add("msgid", fmt::format("msgstr[{}]", singular));
    if (plural != singular) add("msgid_plural", fmt::format("msgstr[{}]", plural));
  }

  void read_header(const std::string& header) {
    plurals_ = PluralForms::in_header(header).value_or(PluralForms());
    languages_ = {po_language(header, "X-Source-Language"), po_language(header, "Language")};
    // By gettext's convention, message ids are English.
    if (languages_[kSource].empty() && !is_source_given_ &&
        languages_differ(languages_[kTarget], "en"))
      languages_[kSource] = "en";
  }

  bool is_source_given_;
  BySide<std::string> languages_;
  PoEntries entries_;
  PluralForms plurals_;
  std::deque<SentencePair> ready_;
};

bool looks_like_po(std::string_view start) {
  std::string first;
  for_each_part(start, '\n', [&](std::string_view line) {
    if (first.empty() && !with_single_spaces(line).starts_with('#'))
      first = with_single_spaces(line);
  });
  return first.starts_with("msgid \"") || first.starts_with("msgctxt \"") ||
         first.starts_with("domain \"");
}

}  // namespace

const CorpusFormat kPo = {"po", {}, looks_like_po, open_as<PoReader>};

}  // namespace onmt
