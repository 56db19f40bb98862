#include "onmt/text/annotation.h"

#include "onmt/base/unicode.h"
#include "onmt/text/features.h"
#include "onmt/text/letter_case.h"

namespace onmt {

void append_annotated(const Word& word, const WordRules& rules, const BpeCodes* codes,
                      std::string_view features, std::string& tokens) {
  const auto append = [&](std::string_view token, Casing casing) {
    tokens.append(token).append(features);
    if (rules.case_feature) tokens.append(kFeatureSeparator) += char(casing);
    tokens += ' ';
  };
  const bool lowers = rules.case_feature && !word.is_protected;
  const std::string text = lowers ? lowered(word.text) : word.text;
  const std::vector<std::string> pieces =
      codes != nullptr && !word.is_protected ? codes->split(text) : std::vector{text};

  // The pieces of a word of mixed case keep their own letters' case, which OpenNMT loses.
  const Casing whole = lowers ? casing_of(word.text) : Casing::none;
  std::string_view original = word.text;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    std::string own;
    for_each_character(pieces[i], [&](std::string_view) {
      own += first_character(original);
      original.remove_prefix(first_character(original).size());
    });
    Casing casing = whole == Casing::mixed ? casing_of(own) : whole;
    if (whole == Casing::capitalized && lowered(own) == own) casing = Casing::lower;
    const bool left = rules.joiner_annotate && i == 0 && word.joins_left;
    const bool right = rules.joiner_annotate && (i + 1 < pieces.size() || word.joins_right);
    if (!rules.joiner_new) {
      append((left ? rules.joiner : "") + pieces[i] + (right ? rules.joiner : ""), casing);
      continue;
    }
    if (left) append(rules.joiner, Casing::none);
    append(pieces[i], casing);
    if (right) append(rules.joiner, Casing::none);
  }
}

Word read_annotated(std::string_view token, const WordRules& rules, std::string_view casing) {
  Word word;
  if (rules.joiner_annotate) {
    word.joins_right = token.ends_with(rules.joiner);
    word.joins_left = token.starts_with(rules.joiner);
    if (word.joins_right) token.remove_suffix(rules.joiner.size());
    if (token.starts_with(rules.joiner)) token.remove_prefix(rules.joiner.size());
  }
  word.text = token.starts_with(kSpanStart) ? replaced(token, kSpaceInSpan, " ")
              : casing.size() == 1          ? with_casing(token, Casing(casing[0]))
                                            : std::string(token);
  return word;
}

}  // namespace onmt
