// XLIFF 1.2's trans-units and XLIFF 2's segments. Suggestions, such as alt-trans, are left out.
#include "onmt/base/error.h"
#include "onmt/formats/xliff_states.h"
#include "onmt/formats/xml_pairs.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

class XliffReader : public XmlPairs {
 public:
  using XmlPairs::XmlPairs;

  BySide<std::string> side_names() const override { return languages_; }
  bool names_are_languages() const override { return true; }

 private:
  static bool has_inherited_translate(std::string_view name) {
    return name == "file" || name == "group" || name == "trans-unit" || name == "unit";
  }

  static bool holds_a_pair(std::string_view name) {
    return name == "trans-unit" || name == "segment";
  }

  void on_start(const Element& element) override {
    if (element.name == "file") check_languages(element);
    if (element.name == "xliff")
      languages_ = {std::string(element.attribute("srcLang")),
                    std::string(element.attribute("trgLang"))};
    if (const std::string_view own = element.attribute("translate");
        has_inherited_translate(element.name))
      translates_.push_back(own.empty() ? translates_.back() : own != "no");
    if (holds_a_pair(element.name)) {
      pair_ = {.line = line()};
      const std::string_view state = element.attribute("state");
      is_initial_ = state == "initial" || (state.empty() && element.name == "segment");
      is_draft_ = is_machine_draft(state, "", element.attribute("subState"));
      is_approved_ = element.attribute("approved") == "yes";
    }
    if (!holds_a_pair(element.parent)) return;
    // Tools fill a target that nobody has translated yet with the source.
    const std::string_view state = element.attribute("state");
    if (element.name == "source") capture(pair_.text[kSource]);
    const bool is_draft =
        is_draft_ ||
        (!is_approved_ && is_machine_draft(state, element.attribute("state-qualifier"), ""));
    if (element.name == "target" && translates_.back() && !is_draft && state != "new" &&
        state != "needs-translation")
      capture(pair_.text[kTarget]);
  }

  void on_end(std::string_view name) override {
    if (has_inherited_translate(name) && translates_.size() > 1) translates_.pop_back();
    if (!holds_a_pair(name)) return;
    if (is_initial_ && pair_.text[kSource] == pair_.text[kTarget]) pair_.text[kTarget].clear();
    emit(std::exchange(pair_, {.line = pair_.line}));
  }

  void check_languages(const Element& file) {
    for (const Side side : kSides) {
      const std::string_view code = file.attribute(std::string(kSideNames[side]) + "-language");
      const std::string language = base_language(code);
      if (languages_[side].empty()) languages_[side] = language;
      if (!language.empty() && language != languages_[side])
        throw InputError(
            "{}:{}: the {} language changes from {} to {}. Export one pair of languages.", name(),
            line(), kSideNames[side], languages_[side], language);
    }
  }

  SentencePair pair_;
  BySide<std::string> languages_;
  std::vector<bool> translates_ = {true};  // The "translate" value of each open element.
  bool is_initial_ = false;
  bool is_draft_ = false;
  bool is_approved_ = false;
};

}  // namespace

const CorpusFormat kXliff = {"xliff",
                             {},
                             [](std::string_view start) { return has_root(start, "xliff"); },
                             open_as<XliffReader>};

}  // namespace onmt
