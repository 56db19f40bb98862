#include "onmt/preprocess/drift_detector.h"

#include <gtest/gtest.h>

#include "onmt/base/random.h"
#include "onmt/io/line_reader.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using Sides = BySide<std::vector<std::string>>;

// With that line of one side missing, if it is above 0.
std::optional<DriftDetector::Drift> drift_in(const Sides& lines, Side side = kSource,
                                             Index missing = 0) {
  DriftDetector detector;
  for (Index line = 1; line < std::ssize(lines[kSource]); ++line) {
    SentencePair pair{.line = line};
    for (const Side s : kSides)
      pair.text[s] = lines[s][s == side && missing > 0 && line >= missing ? line : line - 1];
    detector.add(pair);
  }
  return detector.found();
}

void expect_drifts_are_found(const Sides& lines, int trials) {
  EXPECT_FALSE(drift_in(lines));
  Random random(1);
  for (int trial = 0; trial < trials; ++trial) {
    const Side side = kSides.at(trial % 2);
    const Index missing = 1 + random.below(std::ssize(lines[side]) - 100);
    const auto found = drift_in(lines, side, missing);
    ASSERT_TRUE(found) << missing;
    EXPECT_NEAR(found->line, missing, 20);
    EXPECT_EQ(found->shift, side == kSource ? 1 : -1);
  }
}

TEST(DriftDetector, FindsAMissingLineInTheSamples) {
  expect_drifts_are_found({read_lines(source_path("data/samples/train.en")),
                           read_lines(source_path("data/samples/train.de"))},
                          20);
}

TEST(DriftDetector, FindsAMissingLineInMulti30k) {
  const std::string folder = shared_data_path("multi30k");
  if (folder.empty()) GTEST_SKIP() << "../shared/data is absent";
  expect_drifts_are_found(
      {read_lines(folder + "/train.de.gz"), read_lines(folder + "/train.en.gz")}, 100);
}

TEST(DriftDetector, IsSilentWhereLengthsTellNothing) {
  Random random(1);
  Sides lines;
  for (int i = 0; i < 100'000; ++i)
    for (auto& side : lines) side.emplace_back(5 + random.below(100), 'x');
  EXPECT_FALSE(drift_in(lines));
}

}  // namespace
}  // namespace onmt::testing
