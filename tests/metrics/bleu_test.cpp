#include "onmt/metrics/corpus_scores.h"

#include <gtest/gtest.h>

#include "onmt/base/error.h"
#include "tests/metrics/examples.h"

namespace onmt::metrics {
namespace {

std::string details_of(std::string_view hypothesis, std::vector<std::string_view> references) {
  const auto bleu = kBleu.make({});
  return bleu->details(bleu->count(hypothesis, references));
}

TEST(Bleu, MatchesSacrebleu) {
  EXPECT_NEAR(example_score(kBleu), 18.459490, kPrintedPrecision);
  EXPECT_NEAR(example_score_with_two_references(kBleu), 48.703647, kPrintedPrecision);
  EXPECT_NEAR(example_score(kBleu, {.lowercase = true}), 25.773037, kPrintedPrecision);
  EXPECT_NEAR(example_score(kBleu, {.order = 2}), 40.548762, kPrintedPrecision);
  EXPECT_NEAR(example_score(kBleu, {Tokenization::spaces}), 13.825671, kPrintedPrecision);
  EXPECT_NEAR(example_score(kBleu, {Tokenization::characters}), 58.907430, kPrintedPrecision);
}

TEST(Bleu, CreditsAWordAsOftenAsOneReferenceHasIt) {
  EXPECT_DOUBLE_EQ(
      score_of(kBleu, {"the the the the"}, {{"the cat"}, {"the cat the mat"}}, {.order = 1}), 50);
}

TEST(Bleu, HalvesTheCreditOfEachOrderWithoutAMatch) {
  EXPECT_EQ(details_of("a b x c y", {"a b c d e"}),
            "60.0/25.0/16.7/12.5 (BP=1.000, ratio=1.000, hyp_len=5, ref_len=5)");
}

TEST(Bleu, TakesTheShorterOfTwoEquallyCloseReferences) {
  EXPECT_EQ(details_of("a b c d e", {"a b c d e f", "a b c d"}),
            "100.0/100.0/100.0/100.0 (BP=1.000, ratio=1.250, hyp_len=5, ref_len=4)");
}

TEST(Bleu, IsZeroWithoutAMatchOrWithoutAFourGram) {
  EXPECT_EQ(score_of(kBleu, {"a b c d"}, {{"e f g h"}}), 0);
  EXPECT_EQ(score_of(kBleu, {"a b c"}, {{"a b c"}}), 0);
  EXPECT_EQ(score_of(kBleu, {""}, {{""}}), 0);
}

TEST(CorpusBleu, UsesTheDefaults) {
  EXPECT_NEAR(corpus_bleu(kHypotheses, kReferences), 18.459490, kPrintedPrecision);
  EXPECT_EQ(corpus_bleu(kReferences, kReferences), 100);
}

TEST(CorpusBleu, IsZeroForNoSentences) { EXPECT_EQ(corpus_bleu({}, {}), 0); }

TEST(CorpusBleu, RefusesUnequalCounts) {
  EXPECT_THROW(corpus_bleu(kHypotheses, Corpus{"One."}), Error);
}

}  // namespace
}  // namespace onmt::metrics
