#include "onmt/train/batches.h"

#include <gmock/gmock.h>

#include "onmt/data/dataset.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

TEST(RoundCursor, SeesEachPairOnceThoughTheWorkersChangeWithinAnEpoch) {
  const Dataset data(source_path("tests/fixtures/model-version1/run"));
  const BatchOptions options{.max_batch_size = 3};
  std::vector<Index> seen;
  DataPosition position;
  for (const Index round_size : {3, 2, 5}) {
    RoundCursor cursor(data.train(), options, 1, round_size, position);
    for (Index rounds = round_size == 5 ? cursor.rounds_left() : 1; rounds > 0; --rounds)
      for (const Batch& batch : cursor.next())
        for (const TokenPair& pair : batch) seen.push_back(pair.line);
    position = cursor.position();
  }
  std::ranges::sort(seen);
  EXPECT_EQ(std::ssize(seen), data.train().size());
  EXPECT_EQ(std::ranges::adjacent_find(seen), seen.end());
}

TEST(Split, MakesEvenPartsWithinTheLimit) {
  const std::vector<TokenId> words(4);
  const Batch batch(7, {words, words});  // Nine padded tokens each.
  const auto sizes = [&](Index limit) {
    std::vector<std::size_t> found;
    for (const auto& part : split(batch, limit)) found.push_back(part.size());
    return found;
  };
  EXPECT_THAT(sizes(0), ::testing::ElementsAre(7));
  EXPECT_THAT(sizes(62), ::testing::ElementsAre(3, 4));
  EXPECT_THAT(sizes(1), ::testing::Each(1));
}

}  // namespace
}  // namespace onmt::testing
