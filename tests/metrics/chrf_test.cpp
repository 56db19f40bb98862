#include <gtest/gtest.h>

#include "tests/metrics/examples.h"

namespace onmt::metrics {
namespace {

TEST(Chrf, MatchesSacrebleu) {
  EXPECT_NEAR(example_score(kChrf), 54.446267, kPrintedPrecision);
  EXPECT_NEAR(example_score_with_two_references(kChrf), 66.914582, kPrintedPrecision);
  EXPECT_NEAR(example_score(kChrf, {.lowercase = true}), 59.001040, kPrintedPrecision);
  EXPECT_NEAR(example_score(kChrf, {.order = 3}), 66.793599, kPrintedPrecision);
  EXPECT_NEAR(example_score(kChrf, {.word_order = 2}), 52.162612, kPrintedPrecision);
  EXPECT_NEAR(example_score(kChrf, {.eps_smoothing = true}), 54.445686, kPrintedPrecision);
}

TEST(Chrf, IgnoresWhiteSpaceOfEveryKind) {
  EXPECT_DOUBLE_EQ(score_of(kChrf, {"zehn\u00A0km\tweit\u3000"}, {{"zehnkm weit"}}), 100);
}

TEST(Chrf, CountsOrdersThatTheTextDoesNotReachOnlyWithEpsilonSmoothing) {
  EXPECT_DOUBLE_EQ(score_of(kChrf, {"ab"}, {{"ab"}}), 100);
  EXPECT_DOUBLE_EQ(score_of(kChrf, {"ab"}, {{"ab"}}, {.eps_smoothing = true}), 100.0 * 2 / 6);
}

TEST(Chrf, SplitsOneMarkOffEachWord) {
  EXPECT_NEAR(score_of(kChrf, {"(hi) there!"}, {{"( hi ) there !"}}, {.word_order = 1}), 94.706633,
              kPrintedPrecision);
}

TEST(Chrf, IsZeroForEmptyText) { EXPECT_EQ(score_of(kChrf, {""}, {{""}}), 0); }

}  // namespace
}  // namespace onmt::metrics
