#include "onmt/metrics/bootstrap.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/metrics/examples.h"

namespace onmt::metrics {
namespace {

constexpr Index kSentences = 400;

// One-word sentences, of which those in [first, end) are wrong. Their TER is a binomial share.
Corpus wrong_between(Index first, Index end) {
  Corpus corpus(kSentences, "right");
  std::fill(corpus.begin() + first, corpus.begin() + end, "wrong");
  return corpus;
}

Comparison compare(const Corpus& first, const Corpus& second, const BootstrapOptions& options = {},
                   Index threads = 1) {
  const auto ter = kTer.make({});
  const std::vector<Corpus> references = {wrong_between(0, 0)};
  ThreadPool pool(threads);
  return paired_bootstrap(*ter, counts_of(*ter, first, references),
                          counts_of(*ter, second, references), options, pool);
}

TEST(Bootstrap, GivesTheIntervalOfABinomialShare) {
  const Interval interval = compare(wrong_between(0, 200), wrong_between(0, 0)).first;
  EXPECT_NEAR(interval.mean, 50, 0.3);
  EXPECT_NEAR(interval.half_width, 1.96 * 50 / std::sqrt(kSentences), 0.4);
}

TEST(Bootstrap, GivesAClearDifferenceTheSmallestPValue) {
  EXPECT_DOUBLE_EQ(compare(wrong_between(0, 200), wrong_between(0, 20), {.samples = 99}).p_value,
                   0.01);
}

TEST(Bootstrap, TrustsASmallGainOnlyIfItIsConsistent) {
  EXPECT_LT(compare(wrong_between(0, 200), wrong_between(0, 190)).p_value, 0.01);
  EXPECT_GT(compare(wrong_between(0, 200), wrong_between(200, 390)).p_value, 0.1);
}

TEST(Bootstrap, FindsNoDifferenceBetweenASystemAndItself) {
  EXPECT_EQ(compare(wrong_between(0, 200), wrong_between(0, 200)).p_value, 1);
}

TEST(Bootstrap, DependsOnTheSeedButNotOnTheThreads) {
  const auto mean = [](Index seed, Index threads) {
    return compare(wrong_between(0, 200), wrong_between(0, 9), {100, seed}, threads).first.mean;
  };
  EXPECT_EQ(mean(1, 1), mean(1, 3));
  EXPECT_NE(mean(1, 1), mean(2, 1));
}

}  // namespace
}  // namespace onmt::metrics
