#include <gmock/gmock.h>

#include <cmath>
#include <deque>

#include "onmt/checks/kernel_cases.h"
#include "onmt/cpu/backend.h"
#include "tests/support/plain_backend.h"

namespace onmt::testing {
namespace {

class Int16 : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const std::string& name : cpu::instruction_sets())
      if (name != "portable") backends.emplace_back(3, name, Precision::int16);
    if (backends.empty()) GTEST_SKIP() << "this CPU lacks AVX2";
  }

  std::deque<cpu::CpuBackend> backends;
};

TEST_F(Int16, ProductsAreCloseToPlainOnes) {
  const checks::KernelCheck check{"gemm", checks::cases::gemm, {{40, 1101}}};
  for (Backend& backend : backends) {
    EXPECT_EQ(checks::compare(check, backend, *make_plain_backend(), true, 0.03), std::nullopt);
    EXPECT_EQ(checks::compare(check, backend, *make_plain_backend(), false, 3e-3), std::nullopt);
  }
}

TEST_F(Int16, ParallelRowsDoNotOverflowAndNanSurvives) {
  constexpr Index kDepth = 500;
  std::vector<float> rows(3 * kDepth);
  std::fill_n(rows.begin(), kDepth, -2);
  rows.back() = NAN;
  for (Backend& backend : backends) {
    PackedWeight weight{{rows.data(), 1, kDepth}};
    const Buffer packed(backend, backend.packed_bytes(weight));
    weight.packed = packed.data();
    backend.pack(weight);
    std::array<float, 3> out{};
    backend.gemm({.a = {rows.data(), 3, kDepth}, .weight = weight, .out = {out.data(), 3, 1}});
    EXPECT_THAT(out, ::testing::ElementsAre(::testing::FloatNear(2000, 2), 0, ::testing::IsNan()));
  }
}

}  // namespace
}  // namespace onmt::testing
