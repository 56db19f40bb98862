// The expected tokens are sacreBLEU 2.6.0's.
#include "onmt/metrics/tokenize.h"

#include <gtest/gtest.h>

#include "onmt/base/unicode.h"

namespace onmt::metrics {
namespace {

using enum Tokenization;

std::string tokens(std::string_view line, Tokenization tokenization, bool lowercase = false) {
  const Text text = tokenize(decode(line, lowercase), tokenization);
  std::string joined;
  for (const TextView word : split_words(text)) {
    if (!joined.empty()) joined += ' ';
    for (const char32_t c : word) append_utf8(c, joined);
  }
  return joined;
}

TEST(Tokenize, V13aKeepsNumbersApostrophesAndCompoundsWhole) {
  EXPECT_EQ(tokens("It's 3.14, isn't it? Well-known 1990-2000 (sic).", v13a),
            "It's 3.14 , isn't it ? Well-known 1990 - 2000 ( sic ) .");
}

TEST(Tokenize, V13aReadsSgmlEntities) {
  EXPECT_EQ(tokens("a &amp;lt; b &quot;c&quot;<skipped>", v13a), "a < b \" c \"");
}

TEST(Tokenize, V13aKnowsOnlyAsciiPunctuation) {
  EXPECT_EQ(tokens("„Ja“ … 5.5.", v13a), "„Ja“ … 5.5 .");
}

TEST(Tokenize, V13aUsesEachCharacterInOnePairOnly) { EXPECT_EQ(tokens("a..5", v13a), "a . .5"); }

TEST(Tokenize, InternationalSplitsAllMarksButAFinalPeriodAfterANumber) {
  EXPECT_EQ(tokens("„Ja“ … it's 3.14€ in 1990. ", international),
            "„ Ja “ … it ' s 3.14 € in 1990.");
}

TEST(Tokenize, ChineseSplitsIdeographsAndKeepsLatinWords) {
  EXPECT_EQ(tokens("他说“好”。GPT-4有3.5分", chinese), "他 说 “ 好 ” 。 GPT-4 有 3.5 分");
}

TEST(Tokenize, ChineseLeavesIdeographsBeyondTheBasicPlaneJoined) {
  EXPECT_EQ(tokens("𠀀𠀁中", chinese), "𠀀𠀁 中");
}

TEST(Tokenize, CharactersAreCodePoints) { EXPECT_EQ(tokens("né 好😀", characters), "n é 好 😀"); }

TEST(Tokenize, SpacesIncludeTheNoBreakSpaceButNotTheZeroWidthOne) {
  EXPECT_EQ(tokens(" a,\u00A0b\tc\u200Bd ", spaces), "a, b c\u200Bd");
}

TEST(Tokenize, LowerCaseFollowsUnicodesFullRules) {
  EXPECT_EQ(tokens("ÜBER ΣΟΦΟΣ İ", spaces, true), "über σοφος i\u0307");
}

}  // namespace
}  // namespace onmt::metrics
