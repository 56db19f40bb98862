#include "onmt/train/batches.h"

#include <gmock/gmock.h>

namespace onmt::testing {
namespace {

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
