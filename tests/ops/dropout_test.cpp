#include "onmt/ops/dropout.h"

#include <algorithm>
#include <numeric>

#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

class DropoutTest : public DeviceTest {
 protected:
  static constexpr Index kSide = 200;

  std::vector<float> applied_to_ones(std::string_view site, Context::Mode mode) {
    Context ctx(backend(), mode);
    const Var ones = ctx.make(kSide, kSide);
    upload(backend(), ones.value.floats(), std::vector(kSide * kSide, 1.F));
    std::vector<std::int32_t> keys(kSide);
    std::iota(keys.begin(), keys.end(), 0);
    return download(backend(), DropoutSite(site, 0.25)(ctx, ones, ctx.upload(keys)).value);
  }
};
ONMT_ON_EVERY_DEVICE(DropoutTest);

TEST_P(DropoutTest, DropsItsShareAndKeepsTheMean) {
  const std::vector<float> out = applied_to_ones("a", Context::Mode::training);
  EXPECT_NEAR(double(std::ranges::count(out, 0.F)) / out.size(), 0.25, 0.01);
  EXPECT_NEAR(std::reduce(out.begin(), out.end()) / out.size(), 1, 0.015);
}

TEST_P(DropoutTest, IsIndependentBetweenSitesRowsAndColumns) {
  const std::vector<float> a = applied_to_ones("a", Context::Mode::training);
  const std::vector<float> b = applied_to_ones("b", Context::Mode::training);
  const auto both_dropped = [&](const std::vector<float>& other, std::size_t shift) {
    double count = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
      count += a[i] == 0 && other[(i + shift) % a.size()] == 0;
    return count / a.size();
  };
  EXPECT_NEAR(both_dropped(b, 0), 0.0625, 0.005);
  EXPECT_NEAR(both_dropped(a, 1), 0.0625, 0.005);
  EXPECT_NEAR(both_dropped(a, kSide), 0.0625, 0.005);
}

TEST_P(DropoutTest, DoesNothingInInference) {
  EXPECT_EQ(applied_to_ones("a", Context::Mode::inference), std::vector(kSide * kSide, 1.F));
}

}  // namespace
}  // namespace onmt::testing
