#pragma once

#include <map>
#include <string>
#include <vector>

#include "onmt/base/unicode.h"
#include "onmt/formats/pair_stream.h"

namespace onmt {

// Starts the source of each back-translated pair, so that the model can tell it from real text
// (Caswell et al., 2019).
inline constexpr std::string_view kSyntheticTag = ">>synthetic<<";

// Statistics of the training text, from which the defaults for subwords are chosen.
class TextSurvey {
 public:
  void add(const SentencePair& pair);

  Index bytes(Side side) const { return sides_[side].bytes; }
  // The "@@", "▁", "￭" or "##" of a side that is already split into subwords. Otherwise empty.
  std::string_view subword_mark() const;
  // Whether most letters of one side are in the scripts of the other.
  bool shares_scripts() const;
  // The language tags, such as ">>fr<<", that start source lines, in byte order.
  std::vector<std::string> tags() const;

 private:
  static constexpr std::array<std::string_view, 4> kMarks = {"@@", "▁", "￭", "##"};

  struct SideSurvey {
    Index bytes = 0;
    std::array<Index, kMarks.size()> marked_lines{};
    std::map<Script, Index> letters;

    void inspect(std::string_view line);
  };

  void count_tags(std::string_view line);

  BySide<SideSurvey> sides_;
  std::map<std::string, Index, std::less<>> tags_;
  Index pairs_ = 0;
  Index inspected_ = 0;
};

}  // namespace onmt
