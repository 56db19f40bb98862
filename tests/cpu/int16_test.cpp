#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>

#include "onmt/checks/kernel_checks.h"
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

checks::KernelCheck at_sizes(const std::string& name, const std::vector<checks::Size>& sizes) {
  return {name, std::ranges::find(checks::kernel_checks(), name, &checks::KernelCheck::name)->run,
          sizes};
}

const checks::KernelCheck kProducts[] = {at_sizes("gemm", {{40, 1101}, {700, 70}}),
                                         at_sizes("weight_gradient", {{1101, 170}})};

TEST_F(Int16, ProductsAreCloseToPlainOnes) {
  for (Backend& backend : backends)
    for (const checks::KernelCheck& check : kProducts) {
      EXPECT_EQ(checks::compare(check, backend, *make_plain_backend(), true, 0.06), std::nullopt);
      EXPECT_EQ(checks::compare(check, backend, *make_plain_backend(), false, 6e-3), std::nullopt);
    }
}

TEST_F(Int16, GivesTheSameBitsOnAnyNumberOfThreads) {
  cpu::CpuBackend one(1, cpu::instruction_sets().front(), Precision::int16);
  for (const checks::KernelCheck& check : kProducts)
    EXPECT_EQ(checks::compare(check, backends.front(), one, true, 0), std::nullopt) << check.name;
}

TEST_F(Int16, GivesTheSameBitsWithAndWithoutVnni) {
  constexpr Index kRows = 7, kDepth = 9, kWidth = 13;
  Random random(1);
  alignas(64) std::array<float, 64 * 64> pairs{};
  for (float& pair : pairs)
    pair = std::bit_cast<float>(std::array{std::int16_t(random.uniform(-7e3, 7e3)),
                                           std::int16_t(random.uniform(-7e3, 7e3))});
  const std::vector<float> units(64, 1);
  const auto product = [&](const cpu::ProductKernels& kernels) {
    std::vector<float> out(kRows * kWidth);
    kernels.multiply({.a = pairs.data(),
                      .tile_step = cpu::kTileRows * kDepth,
                      .row_step = kDepth,
                      .k_step = 1,
                      .panel = pairs.data(),
                      .depth = kDepth,
                      .out = {out.data(), kRows, kWidth},
                      .row_scales = units.data(),
                      .column_scales = units.data()});
    return out;
  };
  const cpu::KernelTable& table = cpu::kernel_tables().front();
  if (!table.int16 || !table.int16_with_vnni) GTEST_SKIP() << "this CPU lacks VNNI";
  EXPECT_EQ(product(*table.int16_with_vnni), product(*table.int16));
}

// As label smoothing's share of the logits' gradient is, beside the gold word's.
TEST_F(Int16, BackwardKeepsTheMeanOfGradientsFarBelowTheUnit) {
  constexpr Index kCount = 1000;
  constexpr float kTiny = 4e-6F;
  std::vector<float> grads(kCount, kTiny), inputs(kCount, 1);
  grads[0] = -1;
  inputs[0] = 0;
  for (Backend& backend : backends) {
    PackedWeight weight{.source = {inputs.data(), kCount, 1}, .is_backward = true};
    const Buffer packed(backend, backend.packed_bytes(weight));
    weight.packed = packed.data();
    backend.pack(weight);
    float input_grad = 0, weight_grad = 0;
    backend.gemm({.a = {grads.data(), 1, kCount}, .weight = weight, .out = {&input_grad, 1, 1}});
    const WeightGradient::Use use{{inputs.data(), kCount, 1}, {grads.data(), kCount, 1}};
    backend.weight_gradient({{&use, 1}, {&weight_grad, 1, 1}});
    EXPECT_NEAR(input_grad, kCount * kTiny, 0.1 * kCount * kTiny);
    EXPECT_NEAR(weight_grad, kCount * kTiny, 0.1 * kCount * kTiny);
  }
}

TEST_F(Int16, AWeightsGradientKeepsNanAndZero) {
  std::array<float, 3> inputs{1, 0, INFINITY}, grads{2, 0, NAN};
  for (Backend& backend : backends) {
    std::array<float, 9> out{};
    const WeightGradient::Use use{{inputs.data(), 1, 3}, {grads.data(), 1, 3}};
    backend.weight_gradient({{&use, 1}, {out.data(), 3, 3}});
    EXPECT_NEAR(out[0], 2, 1e-3);
    EXPECT_EQ(out[1], 0);
    EXPECT_EQ(out[3], 0);
    EXPECT_FALSE(std::isfinite(out[2]));
    EXPECT_TRUE(std::isnan(out[6]));
  }
}

TEST(AutomaticPrecision, IsTheFastestThatTheCpuHas) {
  for (const cpu::KernelTable& table : cpu::kernel_tables()) {
    const cpu::CpuBackend backend(1, std::string(table.name), Precision::automatic);
    EXPECT_EQ(backend.mode().precision, table.amx               ? Precision::bf16
                                        : table.int16_with_vnni ? Precision::int16_int8
                                        : table.name == "avx2"  ? Precision::int16
                                                                : Precision::fp32)
        << table.name;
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
