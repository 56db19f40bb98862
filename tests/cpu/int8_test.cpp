#include "onmt/tensor/int8.h"

#include <gmock/gmock.h>

#include <cmath>

#include "onmt/base/random.h"
#include "onmt/cpu/backend.h"

namespace onmt::testing {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

std::vector<float> random_values(Index count, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = random.uniform(-1, 1);
  return values;
}

struct Quantized {
  explicit Quantized(Floats from) : weight{nullptr, from.rows, from.cols}, bytes(weight.bytes()) {
    weight.data = bytes.data();
    quantize(from, weight);
  }
  PackedWeight packed() const {
    return {.source = {nullptr, weight.rows, weight.cols}, .packed = weight.data, .is_int8 = true};
  }

  Int8Weight weight;
  std::vector<std::int8_t> bytes;
};

TEST(Int8, ProductsAreCloseToPlainOnesWithEveryEpilogue) {
  Random random(1);
  for (const std::string& name : cpu::instruction_sets())
    for (const auto [rows, depth, width] :
         {std::array<Index, 3>{1, 1, 1}, {5, 7, 17}, {13, 129, 70}, {200, 64, 41}}) {
      cpu::CpuBackend backend(3, name);
      auto a = random_values(rows * depth, random), w = random_values(width * depth, random);
      auto bias = random_values(width, random), out = random_values(rows * width, random);
      const bool is_fused = rows > 5;
      std::vector<float> expected(out.size());
      for (Index i = 0; i < rows * width; ++i) {
        float sum = bias[i % width] + (is_fused ? out[i] : 0);
        for (Index k = 0; k < depth; ++k)
          sum += a[i / width * depth + k] * w[i % width * depth + k];
        expected[i] = is_fused ? std::max(sum, 0.F) : sum;
      }
      backend.gemm({{a.data(), rows, depth},
                    Quantized({w.data(), width, depth}).packed(),
                    {bias.data(), 1, width},
                    {out.data(), rows, width},
                    is_fused,
                    is_fused});
      EXPECT_THAT(out, Pointwise(FloatNear(0.015F * std::sqrt(float(depth))), expected)) << name;
    }
}

// The next product's rounding would turn one bit's difference into another translation.
TEST(Int8, ARowHasTheSameBitsAmongAnyNumberOfRows) {
  constexpr Index kRows = 13, kDepth = 24;
  Random random(3);
  for (const std::string& name : cpu::instruction_sets())
    for (const Index width : {5, 16, 41, 64, 120}) {
      cpu::CpuBackend backend(1, name);
      auto a = random_values(kRows * kDepth, random), w = random_values(width * kDepth, random);
      auto bias = random_values(width, random);
      const Quantized quantized({w.data(), width, kDepth});
      const auto product = [&](Index rows) {
        std::vector<float> out(rows * width);
        backend.gemm({{a.data(), rows, kDepth},
                      quantized.packed(),
                      {bias.data(), 1, width},
                      {out.data(), rows, width}});
        return out;
      };
      const std::vector<float> all = product(kRows);
      for (Index rows = 1; rows < kRows; ++rows)
        EXPECT_EQ(product(rows), std::vector(all.begin(), all.begin() + rows * width)) << name;
    }
}

TEST(Int8, TheLargestValuesSaturateInNoKernel) {
  constexpr Index kDepth = 512;
  std::vector<float> w(2 * kDepth, 1);
  std::fill_n(w.begin(), kDepth, -1);
  const Quantized quantized({w.data(), 2, kDepth});
  std::vector<std::uint8_t> a(kDepth, 255);
  cpu::ByteScale units{1.F / 255, 0};
  for (const cpu::KernelTable& table : cpu::kernel_tables())
    for (const auto kernel : {table.multiply_int8, table.multiply_int8_with_dot}) {
      if (kernel == nullptr) continue;
      std::array<float, 2> out{};
      kernel({{{a.data(), 1, kDepth}, &units}, quantized.weight, nullptr, {out.data(), 1, 2}});
      EXPECT_THAT(out, Pointwise(FloatNear(5), {-512.F, 512.F})) << table.name;
    }
}

TEST(Int8, DotProductInstructionsChangeNoBit) {
  constexpr Index kRows = 7, kDepth = 36, kWidth = 70;
  Random random(3);
  auto w = random_values(kWidth * kDepth, random);
  const Quantized quantized({w.data(), kWidth, kDepth});
  std::vector<std::uint8_t> a(kRows * kDepth);
  for (std::uint8_t& byte : a) byte = std::uint8_t(random.uniform(0, 256));
  std::vector<cpu::ByteScale> scales(kRows, {0.01F, 100});
  const auto product = [&](auto kernel) {
    std::vector<float> out(kRows * kWidth);
    kernel({{{a.data(), kRows, kDepth}, scales.data()},
            quantized.weight,
            nullptr,
            {out.data(), kRows, kWidth}});
    return out;
  };
  const cpu::KernelTable& table = cpu::kernel_tables().front();
  if (table.multiply_int8_with_dot == nullptr) GTEST_SKIP() << "this CPU has none";
  EXPECT_EQ(product(table.multiply_int8_with_dot), product(table.multiply_int8));
}

TEST(Int8, ZerosStayZerosAndNanSurvives) {
  std::vector<float> w(40, 1), a(80);
  a.back() = NAN;
  for (const std::string& name : cpu::instruction_sets()) {
    std::array<float, 2> out{};
    cpu::CpuBackend(1, name).gemm({.a = {a.data(), 2, 40},
                                   .weight = Quantized({w.data(), 1, 40}).packed(),
                                   .out = {out.data(), 2, 1}});
    EXPECT_THAT(out, ::testing::ElementsAre(0, ::testing::IsNan())) << name;
  }
}

TEST(Int8, RankingAProductAsItIsMadeGivesTheSameBits) {
  constexpr Index kRows = 200, kDepth = 9, kWords = 1300, kBest = 4;
  Random random(2);
  auto a = random_values(kRows * kDepth, random), w = random_values(kWords * kDepth, random);
  std::copy_n(w.begin(), 300 * kDepth, w.end() - 300 * kDepth);  // Ties, between threads.
  const Quantized quantized({w.data(), kWords, kDepth});
  std::array<std::int32_t, 2> banned = {7, 900};
  for (const std::string& name : cpu::instruction_sets()) {
    cpu::CpuBackend backend(2, name);
    const auto best_words = [&](bool is_fused) {
      std::vector<float> logits(kRows * kWords), log_probs(kRows * kBest);
      std::vector<std::int32_t> ids(kRows * kBest);
      const Gemm product{
          {a.data(), kRows, kDepth}, quantized.packed(), {}, {logits.data(), kRows, kWords}};
      const TopK best{product.out,
                      {banned.data(), 2, 1},
                      {log_probs.data(), kRows, kBest},
                      {ids.data(), kRows, kBest}};
      if (!is_fused || !backend.top_k_of_product(product, best)) {
        backend.gemm(product);
        backend.top_k(best);
      }
      return std::pair(log_probs, ids);
    };
    EXPECT_EQ(best_words(true), best_words(false)) << name;
  }
}

}  // namespace
}  // namespace onmt::testing
