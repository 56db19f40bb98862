#include "onmt/train/batch_cursor.h"

#include <numeric>

#include "tests/base/refusal.h"
#include "tests/support/files.h"
#include "tests/support/property.h"

namespace onmt::testing {
namespace {

constexpr Index kPairs = 40;

std::string fixture() { return source_path("tests/fixtures/model-version1/run"); }

std::vector<Index> lines_in(const std::vector<TokenPair>& pairs) {
  std::vector<Index> lines(pairs.size());
  std::ranges::transform(pairs, lines.begin(), &TokenPair::line);
  return lines;
}

bool is_one_pass(std::vector<Index> lines) {
  std::vector<Index> all(kPairs);
  std::iota(all.begin(), all.end(), 1);
  std::ranges::sort(lines);
  return lines == all;
}

std::vector<TokenPair> take_batches(BatchCursor& cursor) {
  std::vector<TokenPair> pairs;
  for (const Batch& batch : cursor.next()) pairs.insert(pairs.end(), batch.begin(), batch.end());
  if (cursor.updates_left() == 0) cursor.start_next_epoch();
  return pairs;
}

TEST(Windows, ShareOutEachPassAndDifferBetweenPasses) {
  const Corpora data({fixture()});
  const Windows windows(data, {.shuffle_window = 15}, 1);
  ASSERT_EQ(windows.per_epoch(), 3);
  for (const Index first : {0, 3}) {
    std::vector<Index> lines;
    for (Index w = first; w < first + 3; ++w)
      for (const Index line : lines_in(windows[w])) lines.push_back(line);
    EXPECT_TRUE(is_one_pass(lines));
  }
  EXPECT_NE(lines_in(windows[0]), lines_in(windows[3]));
}

TEST(Windows, MixByWeightAndStillReachEveryPair) {
  const Corpora data({fixture(), fixture()});
  const Windows windows(data, {.data_weights = {3, 1}}, 1);
  std::vector<Index> of_the_second;
  for (const Index w : {0, 1}) {
    EXPECT_EQ(std::ranges::count(windows[w], 0, &TokenPair::corpus), 60);
    for (const TokenPair& pair : windows[w])
      if (pair.corpus == 1) of_the_second.push_back(pair.line);
  }
  EXPECT_TRUE(is_one_pass(of_the_second));
  EXPECT_THAT([&] { Windows(data, {.data_weights = {1}}, 1); },
              IsRefusedWith("one weight for each"));
}

TEST(BatchCursor, SeesEachPairOnceThoughTheWorkersKeepChanging) {
  const Corpora data({fixture()});
  expect_property([&] {
    const LoaderOptions options{.batching = {*rc::gen::inRange<Index>(1, 9), 70},
                                .mixing = {.shuffle_window = *rc::gen::inRange<Index>(1, 50)}};
    std::vector<Index> seen;
    for (DataPosition position; position.epoch == 1;) {
      BatchCursor cursor(data, options, 1, *rc::gen::inRange<Index>(1, 6), position);
      for (const Index line : lines_in(take_batches(cursor))) seen.push_back(line);
      position = cursor.position();
    }
    RC_ASSERT(is_one_pass(seen));
  });
}

TEST(BatchCursor, ReversesAboutHalfOfThePairsInTheFirstEpochsOnly) {
  const Corpora data({fixture()});
  BatchCursor plain(data, {}, 1, 1, {}), both(data, {.bidirectional_epochs = 1}, 1, 1, {});
  std::array<Index, 2> reversed{};
  while (plain.position().epoch <= 2) {
    Index& count = reversed[plain.position().epoch - 1];
    const auto usual = take_batches(plain), pairs = take_batches(both);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const bool is_reversed = !std::ranges::equal(pairs[i].source, usual[i].source);
      EXPECT_TRUE(
          std::ranges::equal(pairs[i].source, is_reversed ? usual[i].target : usual[i].source));
      EXPECT_TRUE(
          std::ranges::equal(pairs[i].target, is_reversed ? usual[i].source : usual[i].target));
      if (is_reversed) ++count;
    }
  }
  EXPECT_NEAR(reversed[0], kPairs / 2.0, kPairs / 4.0);
  EXPECT_EQ(reversed[1], 0);
}

TEST(BatchCursor, ItsPositionDecidesAllThatFollows) {
  const Corpora data({fixture(), fixture()});
  const LoaderOptions options{{.max_tokens = 90}, {{2, 1}, 17}, 0.2};
  const auto ids_in = [](const std::vector<TokenPair>& pairs) {
    std::vector<TokenId> ids;
    for (const TokenPair& pair : pairs)
      for (const auto side : {pair.source, pair.target})
        ids.insert(ids.end(), side.begin(), side.end());
    return ids;
  };
  BatchCursor unbroken(data, options, 1, 3, {});
  while (unbroken.position().epoch < 3) {
    BatchCursor resumed(data, options, 1, 3, unbroken.position());
    ASSERT_EQ(ids_in(take_batches(resumed)), ids_in(take_batches(unbroken)));
  }
}

}  // namespace
}  // namespace onmt::testing
