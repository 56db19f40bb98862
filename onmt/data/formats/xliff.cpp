// XLIFF 1.2's trans-units and XLIFF 2's segments. Suggestions, such as alt-trans, are left out.
#include "onmt/base/error.h"
#include "onmt/data/formats/xml_pairs.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

class XliffReader : public XmlPairs {
 public:
  using XmlPairs::XmlPairs;

 private:
  static bool holds_a_pair(std::string_view name) {
    return name == "trans-unit" || name == "segment";
  }

  void on_start(const Element& element) override {
    if (element.name == "file") check_languages(element);
    if (element.name == "trans-unit" || element.name == "unit")
      is_for_translation_ = element.attribute("translate") != "no";
    if (holds_a_pair(element.name)) pair_ = {.line = line()};
    if (!holds_a_pair(element.parent)) return;
    // Tools fill a target that nobody has translated yet with the source.
    const std::string_view state = element.attribute("state");
    if (element.name == "source") capture(pair_.text[kSource]);
    if (element.name == "target" && is_for_translation_ && state != "new" &&
        state != "needs-translation")
      capture(pair_.text[kTarget]);
  }

  void on_end(std::string_view name) override {
    if (holds_a_pair(name)) emit(std::exchange(pair_, {.line = pair_.line}));
  }

  void check_languages(const Element& file) {
    for (const Side side : kSides) {
      const std::string_view code = file.attribute(std::string(kSideNames[side]) + "-language");
      const std::string language = to_lower(code.substr(0, code.find_first_of("-_")));
      if (languages_[side].empty()) languages_[side] = language;
      if (!language.empty() && language != languages_[side])
        throw InputError(
            "{}:{}: the {} language changes from {} to {}. Export one pair of languages.", name(),
            line(), kSideNames[side], languages_[side], language);
    }
  }

  SentencePair pair_;
  BySide<std::string> languages_;
  bool is_for_translation_ = true;
};

}  // namespace

const CorpusFormat kXliff = {"xliff",
                             {},
                             [](std::string_view start) { return has_root(start, "xliff"); },
                             open_as<XliffReader>};

}  // namespace onmt
