#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/metrics/examples.h"

namespace onmt::metrics {
namespace {

double edits(std::string_view hypothesis, std::string_view reference) {
  return kTer.make({})->count(hypothesis, {&reference, 1})[0];
}

// "w3 w4 w5 " for 3 and 6.
std::string words(int first, int end) {
  std::string text;
  for (int i = first; i < end; ++i) text += fmt::format("w{} ", i);
  return text;
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST(Ter, MatchesSacrebleu) {
  EXPECT_NEAR(example_score(kTer), 52.380952, kPrintedPrecision);
  EXPECT_NEAR(example_score_with_two_references(kTer), 45, kPrintedPrecision);
  EXPECT_NEAR(example_score(kTer, {.case_sensitive = true}), 66.666667, kPrintedPrecision);
}

TEST(Ter, MovesUpToTenWordsInOneEdit) {
  EXPECT_EQ(edits(words(10, 30) + words(0, 10), words(0, 30)), 1);
  EXPECT_EQ(edits(words(11, 30) + words(0, 11), words(0, 30)), 2);
}

TEST(Ter, MovesAWordUpToFiftyPlaces) {
  EXPECT_EQ(edits(words(1, 51) + "w0", words(0, 51)), 1);
  EXPECT_EQ(edits(words(1, 52) + "w0", words(0, 52)), 2);
}

TEST(Ter, MissesAlignmentsFarFromTheDiagonalAsSacrebleuDoes) {
  EXPECT_EQ(edits(words(60, 120), words(0, 120)), 96);  // 60 insertions would do.
  EXPECT_EQ(edits("w3 w150", words(0, 200)), 199);
}

TEST(Ter, GivesUpAfterAThousandShiftsAsSacrebleuDoes) {
  EXPECT_EQ(edits(repeated("a a b b ", 10), repeated("a b a b b b a a ", 5)), 11);
}

TEST(Ter, TakesAWholeDocumentOnOneLine) {
  EXPECT_EQ(edits(words(0, 9'000) + "extra " + words(9'000, 50'000), words(0, 50'000)), 1);
}

TEST(Ter, IsDefinedForEmptyText) {
  EXPECT_EQ(score_of(kTer, {""}, {{""}}), 0);
  EXPECT_EQ(score_of(kTer, {"a b"}, {{""}}), 100);
  EXPECT_EQ(score_of(kTer, {""}, {{"a b"}}), 100);
}

}  // namespace
}  // namespace onmt::metrics
