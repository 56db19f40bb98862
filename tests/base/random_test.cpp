#include "onmt/base/random.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <set>

namespace onmt::testing {
namespace {

// Resumed runs replay their shuffles from the seed, so the sequence is part of the file formats.
TEST(Random, KeepsItsSequenceAcrossReleases) {
  EXPECT_EQ(Random(1, 2).next(), 0xD2F6D0470BE1A7B1U);
}

TEST(Random, GivesEachSeedAndStreamItsOwnNumbers) {
  std::set<std::uint64_t> seen;
  for (int seed = 0; seed < 10; ++seed) {
    for (int stream = 0; stream < 10; ++stream) {
      Random random(seed, stream);
      for (int i = 0; i < 10; ++i) seen.insert(random.next());
    }
  }
  EXPECT_EQ(seen.size(), 1000);
}

TEST(Random, SpreadsUniformValuesOverTheirRange) {
  Random random(1);
  std::array<int, 4> counts{};
  for (int i = 0; i < 40'000; ++i) ++counts.at(std::size_t(random.uniform(2, 6)) - 2);
  for (const int count : counts) EXPECT_NEAR(count, 10'000, 400);
}

TEST(Random, ShufflesIntoEveryOrderEquallyOften) {
  Random random(1);
  std::map<std::array<int, 3>, int> counts;
  for (int i = 0; i < 60'000; ++i) {
    std::array items = {1, 2, 3};
    random.shuffle(std::span<int>(items));
    ++counts[items];
  }
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 10'000, 400);
}

}  // namespace
}  // namespace onmt::testing
