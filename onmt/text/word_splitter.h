// OpenNMT's rules for splitting text into words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/options.h"

namespace onmt {

inline constexpr std::string_view kJoiner = "￭";
inline constexpr std::string_view kSpanStart = "｟";
inline constexpr std::string_view kSpanEnd = "｠";
inline constexpr std::string_view kSpaceInSpan = "％0020";

struct WordRules {
  enum class Mode { space, conservative, aggressive };

  Mode mode = Mode::space;
  bool joiner_annotate = false;
  std::string joiner{kJoiner};
  bool joiner_new = false;
  bool case_feature = false;
  bool segment_case = false;
  bool segment_numbers = false;
  std::vector<std::string> segment_alphabet;
  bool segment_alphabet_change = false;
  bool no_substitution = false;

  // Each option's name starts with `prefix`.
  void describe(OptionSet& v, const std::string& prefix = "");
  bool operator==(const WordRules&) const = default;
};

struct Word {
  std::string text;
  // Whether the word has a joiner on that side. Only one of two adjacent words gets the joiner.
  bool joins_left = false;
  bool joins_right = false;
  bool is_protected = false;  // A placeholder "｟...｠", which is never split or changed.
};

class WordSplitter {
 public:
  // Throws InputError for an invalid joiner or an unknown script.
  explicit WordSplitter(WordRules rules = {});

  const WordRules& rules() const { return rules_; }
  // `text` has single spaces.
  std::vector<Word> operator()(std::string_view text) const;

 private:
  WordRules rules_;
  std::vector<int> split_scripts_;
};

}  // namespace onmt
