#include <gtest/gtest.h>

#include <array>

#include "onmt/tensor/arena.h"
#include "onmt/tensor/layout.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

TEST(Tensor, IsSlicedByItsElementSizeAndRefusesAViewOfAnotherType) {
  std::array<std::uint16_t, 12> halves{};
  const Tensor part = Tensor(halves.data(), 3, 4, DType::bfloat16).slice(1, 2).columns(3, 1);
  EXPECT_EQ(part.data, &halves[7]);
  EXPECT_EQ(part.stride, 4);
  EXPECT_THROW(part.floats(), std::logic_error);
}

TEST(Layout, PacksStepsWithoutPadding) {
  const Layout layout = Layout::packed(std::array<Index, 4>{3, 3, 2, 1});
  EXPECT_EQ(layout.steps(), 3);
  EXPECT_EQ(layout.rows(), 9);
  EXPECT_EQ((std::array{layout.width(0), layout.width(1), layout.width(2)}),
            (std::array<Index, 3>{4, 3, 2}));
  EXPECT_EQ(layout.row(1, 2), 8);
}

class ArenaTest : public DeviceTest {};
ONMT_ON_EVERY_DEVICE(ArenaTest);

TEST_P(ArenaTest, RepeatsItsAddressesEvenAfterGrowing) {
  Arena arena(backend());
  const auto step = [&](Index rows) {
    arena.reset();
    return std::array{arena.make(rows, 300).data, arena.make(1, 1).data,
                      arena.make(rows, 900).data};
  };
  const auto first = step(400);
  step(2000);
  EXPECT_EQ(step(400), first);
}

TEST_P(ArenaTest, ClearsWhatItMade) {
  Arena arena(backend());
  const Floats tensor = arena.make(1, 3);
  upload(backend(), tensor, std::array{1.F, 2.F, 3.F});
  arena.clear();
  EXPECT_EQ(download(backend(), tensor), std::vector<float>(3));
}

}  // namespace
}  // namespace onmt::testing
