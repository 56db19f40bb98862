#include "onmt/metrics/tag_scores.h"

#include <gtest/gtest.h>

namespace onmt::testing {
namespace {

TagScores scored(const char* gold, const char* predicted, bool are_roles = false) {
  TagScores scores(are_roles);
  scores.add(gold, predicted);
  return scores;
}

TEST(TagScores, CountASpanOnlyIfItsLabelAndBothEndsAreRight) {
  const TagScores scores = scored("B-A I-A O B-B B-B O B-C I-C", "B-A I-A O B-B I-B O B-C I-C");
  EXPECT_EQ(scores.accuracy(), 87.5);
  EXPECT_EQ(scores.recall(), 50);
  EXPECT_NEAR(scores.precision(), 66.67, 0.01);
  EXPECT_NEAR(scores.f1(), 57.14, 0.01);
}

TEST(TagScores, ReadEverySchemeAlike) {
  for (const char* tags : {"I-A I-A B-A O I-B", "B-A E-A S-A O S-B", "B-A L-A U-A O U-B"})
    EXPECT_EQ(scored("B-A I-A B-A O B-B", tags).f1(), 100) << tags;
}

TEST(TagScores, LeaveOutThePredicateAndJoinContinuedRoles) {
  const char* gold = "B-A1 B-A0 B-V B-C-A1 B-C-V B-R-A0";
  EXPECT_EQ(scored(gold, "B-A1 B-A0 O B-C-A1 O B-R-A0", true).f1(), 100);
  const TagScores halved = scored(gold, "B-A1 B-A0 B-V O O B-R-A0", true);
  EXPECT_NEAR(halved.precision(), 66.67, 0.01);
  EXPECT_NEAR(halved.recall(), 66.67, 0.01);
  EXPECT_EQ(scored("O B-A1", "O B-C-A1", true).f1(), 100);
}

TEST(TagScores, KnowWhichTagsMarkSpans) {
  EXPECT_TRUE(marks_spans(Vocabulary({"O", "B-PER"})));
  EXPECT_FALSE(marks_spans(Vocabulary({"B-PER", "NOUN"})));
}

}  // namespace
}  // namespace onmt::testing
