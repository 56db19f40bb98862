// gettext's PO files. A plural entry gives two pairs; a fuzzy one counts as untranslated.
#include <deque>

#include "onmt/data/formats/corpus_format.h"
#include "onmt/data/formats/po_entries.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

class PoReader : public PairStream {
 public:
  explicit PoReader(CorpusFile file) : entries_(file.lines()) {}

  bool next(SentencePair& pair) override {
    for (PoEntry entry; ready_.empty() && entries_.next(entry);) take(entry);
    if (ready_.empty()) return false;
    pair = std::move(ready_.front());
    ready_.pop_front();
    return true;
  }

 private:
  void take(PoEntry& entry) {
    const auto add = [&](const char* source, const char* target) {
      if (entry.fields.contains(source) && entry.fields.contains(target) &&
          !entry.fields[source].empty())
        ready_.push_back(
            {entry.line, {entry.fields[source], entry.is_fuzzy ? "" : entry.fields[target]}});
    };
    if (entry.fields["msgid"].empty())
      starts_with_singular_ = counts_from_one(entry.fields["msgstr"]);
    add("msgid", "msgstr");
    if (!starts_with_singular_) return;
    add("msgid", "msgstr[0]");
    add("msgid_plural", "msgstr[1]");
  }

  PoEntries entries_;
  bool starts_with_singular_ = true;
  std::deque<SentencePair> ready_;
};

bool looks_like_po(std::string_view start) {
  std::string first;
  for_each_part(start, '\n', [&](std::string_view line) {
    if (first.empty() && !with_single_spaces(line).starts_with('#'))
      first = with_single_spaces(line);
  });
  return first.starts_with("msgid \"") || first.starts_with("msgctxt \"");
}

}  // namespace

const CorpusFormat kPo = {"po", {}, looks_like_po, open_as<PoReader>};

}  // namespace onmt
