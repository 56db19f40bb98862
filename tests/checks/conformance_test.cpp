#include <gmock/gmock.h>

#include "onmt/checks/kernel_checks.h"
#include "tests/support/devices.h"
#include "tests/support/plain_backend.h"

namespace onmt::testing {
namespace {

using checks::kernel_checks;

class Conformance : public ::testing::TestWithParam<std::tuple<std::size_t, std::string>> {};

TEST_P(Conformance, AgreesWithPlainLoops) {
  const auto& [check, device] = GetParam();
  EXPECT_EQ(
      checks::compare(kernel_checks()[check], *open_test_device(device), *make_plain_backend(),
                      /*includes_large_sizes=*/true),
      std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(, Conformance,
                         ::testing::Combine(::testing::Range<std::size_t>(0,
                                                                          kernel_checks().size()),
                                            ::testing::ValuesIn(kernel_sets())),
                         [](const auto& test) {
                           return kernel_checks()[std::get<0>(test.param)].name + "_" +
                                  std::get<1>(test.param);
                         });

TEST(ConformanceSuite, NoticesAKernelThatWritesPastItsRow) {
  const auto strays_if_fast = [](checks::Workbench& bench, checks::Size size) {
    Floats values = bench.uniform(size.rows, size.cols);
    if (bench.backend().description() != "plain loops") ++values.cols;
    bench.backend().activate({.input = values, .output = values});
  };
  EXPECT_THAT(checks::compare({"stray", strays_if_fast}, *open_test_device("cpu"),
                              *make_plain_backend(), false),
              ::testing::Optional(::testing::HasSubstr("should be 77")));
}

}  // namespace
}  // namespace onmt::testing
