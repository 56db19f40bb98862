// TMX: translation units, each with a segment for each of its languages.
#include <fmt/format.h>

#include <set>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/xml_pairs.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

std::string language_code(std::string_view code) {
  return replaced(to_lower(code.substr(0, 40)), "_", "-");
}

// The language of -src_lang or -tgt_lang. "mul" selects no language.
std::string chosen_code(std::string_view option) {
  return language_code(option) == kMultipleLanguages ? "" : language_code(option);
}

// 2 for the same code; 1 where one is a variety of the other, as en-gb is of en.
int closeness(const std::string& a, const std::string& b) {
  return a == b ? 2 : a.starts_with(b + "-") || b.starts_with(a + "-") ? 1 : 0;
}

class TmxReader : public XmlPairs {
 public:
  explicit TmxReader(CorpusFile& file)
      : XmlPairs(file),
        languages_{chosen_code(file.options.languages[kSource]),
                   chosen_code(file.options.languages[kTarget])},
        is_target_given_(!languages_[kTarget].empty()) {}

  BySide<std::string> side_names() const override { return languages_; }
  bool names_are_languages() const override { return true; }

 private:
  struct Variant {
    std::string language;
    std::string text;
  };

  void on_start(const Element& element) override {
    constexpr std::size_t kMaxVariants = 1000;
    const std::string header_source =
        element.name == "header" ? language_code(element.attribute("srclang")) : "";
    if (languages_[kSource].empty() && header_source != "*all*" &&
        closeness(header_source, languages_[kTarget]) == 0)
      languages_[kSource] = header_source;
    if (element.name == "tu") {
      variants_.clear();
      line_ = line();
    }
    if (element.name == "tuv" && variants_.size() < kMaxVariants)
      variants_.push_back({language_code(element.attribute("lang"))});
    if (element.name == "seg" && !variants_.empty()) capture(variants_.back().text);
  }

  void on_end(std::string_view name) override {
    if (name == "tu") end_unit();
    if (name != "tmx") return;
    if (!has_pairs_)
      throw InputError(
          "'{}' has no unit from '{}' to '{}'. Its languages are: {}. Choose with -src_lang and "
          "-tgt_lang.",
          this->name(), languages_[kSource], languages_[kTarget], fmt::join(seen_, ", "));
    log::info("'{}': from {} to {}.", this->name(), languages_[kSource], languages_[kTarget]);
  }

  // The unit's best variant for a side. If the side's language is still unknown, it becomes the
  // first language that the other side does not use.
  const Variant* take_variant(Side side, const Variant* taken) {
    const Variant* best = nullptr;
    const std::string& other = languages_[1 - side];
    std::string& wanted = languages_[side];
    for (const Variant& variant : variants_) {
      if (&variant == taken || variant.language == other) continue;
      if (wanted.empty() && (taken != nullptr || closeness(variant.language, other) == 0))
        wanted = variant.language;
      if (closeness(variant.language, wanted) >
          (best != nullptr ? closeness(best->language, wanted) : 0))
        best = &variant;
    }
    return best;
  }

  void end_unit() {
    const Variant* source = take_variant(kSource, nullptr);
    const Variant* target = take_variant(kTarget, source);
    for (const Variant& variant : variants_) {
      if (seen_.size() < 100) seen_.insert(variant.language);
      if (!is_target_given_ && closeness(variant.language, languages_[kSource]) == 0 &&
          closeness(variant.language, languages_[kTarget]) == 0)
        throw InputError(
            "{}:{}: the file has more than two languages: {}. Choose with -src_lang and -tgt_lang.",
            name(), line_, fmt::join(seen_, ", "));
    }
    has_pairs_ = has_pairs_ || (source != nullptr && target != nullptr);
    emit({line_, {source != nullptr ? source->text : "", target != nullptr ? target->text : ""}});
  }

  BySide<std::string> languages_;
  bool is_target_given_;
  std::vector<Variant> variants_;
  std::set<std::string> seen_;
  Index line_ = 0;
  bool has_pairs_ = false;
};

}  // namespace

const CorpusFormat kTmx = {
    "tmx", {}, [](std::string_view start) { return has_root(start, "tmx"); }, open_as<TmxReader>};

}  // namespace onmt
