// Streams through an XLIFF file, and hands each unit on to be filled in.
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/xliff_unit.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/xml_stream.h"

namespace onmt {
namespace {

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

    const bool is_filled = translates && fill_xliff_unit(node, copy_, line_end_);
    ++(is_filled ? counts.translated : counts.kept);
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
