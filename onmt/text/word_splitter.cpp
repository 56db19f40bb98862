#include "onmt/text/word_splitter.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/text/letter_case.h"

namespace onmt {
namespace {

using Mode = WordRules::Mode;

enum class Kind { space, letter, number, mark, other, span };

constexpr int kNoScript = -1;  // For digits and punctuation inside a word.

Kind kind_of(char32_t c) {
  const std::uint32_t category = U_GET_GC_MASK(UChar32(c));
  return (category & U_GC_L_MASK) != 0   ? Kind::letter
         : (category & U_GC_N_MASK) != 0 ? Kind::number
         : (category & U_GC_M_MASK) != 0 ? Kind::mark
                                         : Kind::other;
}

// Replaces a character that is reserved in tokenized text by a look-alike.
char32_t substitute(char32_t c, const WordRules& rules) {
  constexpr std::u32string_view kFrom = U"￭￨▁％＃：";
  constexpr std::u32string_view kTo = U"■│_%#:";
  const std::size_t at = kFrom.substr(0, rules.no_substitution ? 2 : kFrom.size()).find(c);
  return at == std::u32string_view::npos ? c : kTo[at];
}

// Takes a text's characters one by one, and decides for each whether a new word starts.
class WordScanner {
 public:
  WordScanner(const WordRules& rules, const std::vector<int>& split_scripts)
      : rules_(rules), split_scripts_(split_scripts) {}

  void take(char32_t c, char32_t next) {
    if (is_in_span_ || c == U'｟') return take_in_span(c);
    if (c == ' ') last_ = Kind::space;
    if (c <= ' ') return;

    c = substitute(c, rules_);
    Kind kind = rules_.mode == Mode::space ? Kind::letter : kind_of(c);
    if (kind == Kind::mark && (last_ == Kind::space || last_ == Kind::span)) kind = Kind::other;
    if (rules_.mode == Mode::conservative && stays_in_word(c, kind, next))
      take_letter(c, kNoScript);
    else if (kind == Kind::letter)
      take_letter(c, script_of(c));
    else if (kind == Kind::other ||
             (kind == Kind::number && (last_ != kind || rules_.segment_numbers)))
      start_word(kind);
    append_utf8(c, words.back().text);
  }

  std::vector<Word> words;

 private:
  void take_in_span(char32_t c) {
    if (!is_in_span_) start_word(Kind::span);
    is_in_span_ = c != U'｠';
    if (c == ' ')
      words.back().text += kSpaceInSpan;
    else
      append_utf8(c == U'￭' || c == U'￨' ? substitute(c, rules_) : c, words.back().text);
  }

  bool stays_in_word(char32_t c, Kind kind, char32_t next) const {
    if (kind == Kind::number || c == '_') return true;
    if (last_ != Kind::letter) return false;
    return c == '-' || ((c == '.' || c == ',') &&
                        (kind_of(next) == Kind::letter || kind_of(next) == Kind::number));
  }

  // A character of several scripts, such as the Japanese length mark, takes the previous script.
  int script_of(char32_t c) const {
    UErrorCode status = U_ZERO_ERROR;
    const UScriptCode script = uscript_getScript(UChar32(c), &status);
    return script == USCRIPT_COMMON || script == USCRIPT_INHERITED ? script_ : script;
  }

  void take_letter(char32_t c, int script) {
    const bool splits =
        last_ != Kind::letter ||
        (script == script_ ? std::ranges::count(split_scripts_, script) > 0
                           : rules_.segment_alphabet_change) ||
        (rules_.segment_case && casing_after(casing_, c, letters_) == Casing::mixed);
    if (splits) start_word(Kind::letter);
    casing_ = casing_after(casing_, c, letters_++);
    script_ = script;
  }

  // The joiner goes on punctuation rather than on a word, and on a number rather than on letters.
  void start_word(Kind kind) {
    const bool is_after_word =
        rules_.mode != Mode::space && (last_ == Kind::letter || last_ == Kind::number);
    const bool takes_joiner = kind == Kind::other || (kind == Kind::span && is_after_word) ||
                              (kind == Kind::number && last_ == Kind::letter);
    if (last_ != Kind::space && !takes_joiner) words.back().joins_right = true;
    words.push_back(
        {.joins_left = last_ != Kind::space && takes_joiner, .is_protected = kind == Kind::span});
    last_ = kind;
    casing_ = Casing::none;
    letters_ = 0;
  }

  const WordRules& rules_;
  const std::vector<int>& split_scripts_;
  Kind last_ = Kind::space;
  bool is_in_span_ = false;
  int script_ = kNoScript;
  Casing casing_ = Casing::none;
  Index letters_ = 0;
};

}  // namespace

void WordRules::describe(OptionSet& v, const std::string& prefix) {
  const std::string by_rules = "-" + prefix + "mode conservative or aggressive";
  const auto has_rules = [this] { return mode != Mode::space; };
  v(prefix + "mode", mode,
    "Split at spaces alone; also around punctuation, but not inside 3.5 or well-known; or at every "
    "sign and digit.",
    Choices<Mode>{{"space", Mode::space},
                  {"conservative", Mode::conservative},
                  {"aggressive", Mode::aggressive}});
  v(prefix + "joiner_annotate", joiner_annotate,
    "Mark splits that had no space, so that they can be undone.");
  v(prefix + "joiner", joiner, "The joiner: the mark for a split that had no space.");
  v(prefix + "joiner_new", joiner_new, "Write the joiner as a separate token.")
      .needs("-" + prefix + "joiner_annotate", [this] { return joiner_annotate; });
  v(prefix + "case_feature", case_feature,
    "Write words in lower case, with their case as a feature.");
  v(prefix + "segment_case", segment_case, "Split WiFi into Wi and Fi.").needs(by_rules, has_rules);
  v(prefix + "segment_numbers", segment_numbers, "Split numbers into digits.")
      .needs("-" + prefix + "mode aggressive", [this] { return mode == Mode::aggressive; });
  v(prefix + "segment_alphabet", segment_alphabet,
    "Split these scripts, such as Han, into letters.")
      .needs(by_rules, has_rules);
  v(prefix + "segment_alphabet_change", segment_alphabet_change, "Split where the script changes.")
      .needs(by_rules, has_rules);
  v(prefix + "no_substitution", no_substitution,
    "Keep ▁, ％, ＃ and ：, which OpenNMT replaces by _, %, # and :.");
}

WordSplitter::WordSplitter(WordRules rules) : rules_(std::move(rules)) {
  if (rules_.joiner.empty() ||
      with_single_spaces("<" + rules_.joiner + ">").find(' ') != std::string::npos)
    throw InputError("The joiner '{}' is empty or holds a space. Choose another, such as @@.",
                     rules_.joiner);
  for (const std::string& names : rules_.segment_alphabet)
    for_each_part(replaced(names, " ", ","), ',', [&](std::string_view name) {
      const int script = u_getPropertyValueEnum(UCHAR_SCRIPT, std::string(name).c_str());
      if (script == UCHAR_INVALID_CODE)
        throw InputError(
            "'{}' is not a script. Give segment_alphabet names such as Han, Katakana or Thai.",
            name);
      split_scripts_.push_back(script);
    });
}

std::vector<Word> WordSplitter::operator()(std::string_view text) const {
  const std::u32string characters = code_points(text);
  WordScanner scanner(rules_, split_scripts_);
  for (std::size_t i = 0; i < characters.size(); ++i)
    scanner.take(characters[i], characters[i + 1]);
  return std::move(scanner.words);
}

}  // namespace onmt
