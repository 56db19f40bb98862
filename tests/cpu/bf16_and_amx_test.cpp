// Every machine runs these tests on the emulated instructions, and one that has them on the real
// ones too.
#include <gmock/gmock.h>

#include <cmath>

#include "onmt/base/unicode.h"
#include "onmt/checks/kernel_checks.h"
#include "onmt/cpu/backend.h"
#include "tests/base/refusal.h"
#include "tests/support/plain_backend.h"

namespace onmt::testing {
namespace {

class Bf16 : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam().starts_with("emulated")) return;
    const auto table = std::ranges::find(cpu::kernel_tables(), GetParam(), &cpu::KernelTable::name);
    if (table == cpu::kernel_tables().end() || !table->bf16)
      GTEST_SKIP() << "this CPU lacks these instructions";
  }

  static checks::KernelCheck check_named(const std::string& name, checks::Size size) {
    return {name,
            std::ranges::find(checks::kernel_checks(), name, &checks::KernelCheck::name)->run,
            {{1, 1}, {17, 33}, size}};
  }
};

TEST_P(Bf16, ProductsAreCloseToPlainOnesAndTheSameOnAnyNumberOfThreads) {
  cpu::CpuBackend one(1, GetParam(), Precision::bf16), three(3, GetParam(), Precision::bf16);
  for (const checks::KernelCheck& check :
       {check_named("gemm", {35, 1101}), check_named("weight_gradient", {1101, 40})}) {
    EXPECT_EQ(checks::compare(check, three, *make_plain_backend(), true, 0.16), std::nullopt);
    EXPECT_EQ(checks::compare(check, three, one, true, 0), std::nullopt);
  }
}

// Small integers are exact in bf16.
TEST_P(Bf16, SumsAreExactAndNanStaysInItsRow) {
  constexpr Index kRows = 35, kDepth = 1090, kWidth = 41;
  std::vector<float> a(kRows * kDepth), w(kWidth * kDepth), out(kRows * kWidth);
  for (Index i = 0; i < std::ssize(a); ++i) a[i] = float(i % 7 - 3);
  for (Index i = 0; i < std::ssize(w); ++i) w[i] = float(i % 11 - 5);
  a[kDepth] = NAN;
  cpu::CpuBackend backend(2, GetParam(), Precision::bf16);
  PackedWeight weight{{w.data(), kWidth, kDepth}};
  const Buffer packed(backend, backend.packed_bytes(weight));
  weight.packed = packed.data();
  backend.pack(weight);
  backend.gemm(
      {.a = {a.data(), kRows, kDepth}, .weight = weight, .out = {out.data(), kRows, kWidth}});

  std::vector<float> expected(out.size());
  for (Index i = 0; i < std::ssize(out); ++i)
    for (Index k = 0; k < kDepth; ++k)
      expected[i] += a[i / kWidth * kDepth + k] * w[i % kWidth * kDepth + k];
  EXPECT_THAT(out, ::testing::Pointwise(::testing::NanSensitiveFloatEq(), expected));
}

class Amx : public Bf16 {};

TEST_P(Amx, Int8ProductsHaveTheBitsOfTheVectorKernels) {
  Random random(1);
  cpu::CpuBackend tiles(3, GetParam()), vectors(1, GetParam() == "amx" ? "avx512" : "portable");
  for (const auto [rows, depth, width] :
       {std::array<Index, 3>{1, 1, 1}, {16, 64, 16}, {17, 129, 70}, {70, 192, 33}}) {
    std::vector<float> values((rows + width) * depth + rows * width);
    for (float& value : values) value = random.uniform(-1, 1);
    Int8Weight weight{nullptr, width, depth};
    std::vector<std::int8_t> bytes(weight.bytes());
    weight.data = bytes.data();
    quantize({&values[rows * depth], width, depth}, weight);
    const auto product = [&, rows = rows, depth = depth, width = width](Backend& backend) {
      std::vector<float> out(values.end() - rows * width, values.end());
      backend.gemm(
          {.a = {values.data(), rows, depth},
           .weight = {.source = {nullptr, width, depth}, .packed = weight.data, .is_int8 = true},
           .bias = {values.data(), 1, width},
           .out = {out.data(), rows, width},
           .accumulate = true,
           .applies_relu = rows > 16});
      return out;
    };
    EXPECT_EQ(product(tiles), product(vectors)) << rows << " rows";
  }
}

INSTANTIATE_TEST_SUITE_P(, Amx, ::testing::Values("amx", "emulated-amx"), [](const auto& info) {
  return info.param == "amx" ? "real" : "emulated";
});

INSTANTIATE_TEST_SUITE_P(, Bf16,
                         ::testing::Values("amx", "emulated-amx", "avx512", "emulated-bf16"),
                         [](const auto& info) { return replaced(info.param, "-", "_"); });

TEST(Bf16Precision, IsRefusedWithoutItsInstructions) {
  EXPECT_THAT([] { cpu::CpuBackend(1, "portable", Precision::bf16); }, IsRefusedWith("AMX"));
}

}  // namespace
}  // namespace onmt::testing
