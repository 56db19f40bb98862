#include "onmt/text/augmentation.h"

#include <gmock/gmock.h>

#include "onmt/base/error.h"

namespace onmt::testing {
namespace {

std::array<std::string, 2> augmented(const Augmentation::Draw& draw, int seed = 1) {
  std::array<std::string, 2> pair = {"Two dogs run.", "Zwei Hunde üben."};
  Random random(seed);
  Augmentation::apply(draw, pair, random);
  return pair;
}

TEST(Augmentation, EachKindChangesTheRightSides) {
  using ::testing::ElementsAre;
  EXPECT_THAT(augmented({.capitals = true}), ElementsAre("TWO DOGS RUN.", "ZWEI HUNDE ÜBEN."));
  EXPECT_THAT(augmented({.title_case = true}), ElementsAre("Two Dogs Run.", "Zwei Hunde üben."));
  EXPECT_THAT(augmented({.punctuation = true}), ElementsAre("Two dogs run", "Zwei Hunde üben"));
  int typos = 0;
  for (int seed = 0; seed < 20; ++seed) {
    const auto [source, target] = augmented({.symbols = true}, seed);
    EXPECT_NE(source, "Two dogs run.");
    EXPECT_EQ(source.size() + 4, target.size());
    EXPECT_EQ(augmented({.typos = true}, seed)[1], "Zwei Hunde üben.");
    typos += augmented({.typos = true}, seed)[0] != "Two dogs run." ? 1 : 0;
  }
  EXPECT_GT(typos, 8);
}

TEST(Augmentation, DrawsOnlyTheNamedKinds) {
  const Augmentation typos({"typos"});
  Random random(1);
  int count = 0;
  for (int i = 0; i < 2000; ++i) {
    const Augmentation::Draw draw = typos.draw(random);
    EXPECT_EQ(draw.any(), draw.typos);
    count += draw.typos ? 1 : 0;
  }
  EXPECT_NEAR(count, 100, 30);
  EXPECT_THROW(Augmentation({"noise"}), InputError);
}

}  // namespace
}  // namespace onmt::testing
