#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <numeric>

#include "onmt/base/random.h"
#include "onmt/cpu/backend.h"

namespace onmt::testing {
namespace {

using Values = std::vector<float>;

// A layer's backward pass. The sizes are odd, and the tokens and outputs fill more than one block.
struct Layer {
  static constexpr Index kTokens = 2101, kIn = 67, kOut = 2075;
  Values input = uniform(kTokens * kIn, 1), weight = uniform(kOut * kIn, 2);
  Values output_grad = uniform(kTokens * kOut, 3);

  static Values uniform(Index count, std::uint64_t seed) {
    Random random(seed);
    Values values(count);
    for (float& value : values) value = random.uniform(-1, 1);
    return values;
  }

  Values input_grad(Backend& backend, bool multiplies_gradients = true) {
    PackedWeight packed{.source = {weight.data(), kOut, kIn},
                        .is_backward = true,
                        .multiplies_gradients = multiplies_gradients};
    const Buffer memory(backend, backend.packed_bytes(packed));
    packed.packed = memory.data();
    backend.pack(packed);
    Values out(kTokens * kIn);
    backend.gemm({.a = {output_grad.data(), kTokens, kOut},
                  .weight = packed,
                  .out = {out.data(), kTokens, kIn}});
    return out;
  }

  Values weight_grad(Backend& backend) {
    Values out(kOut * kIn);
    const WeightGradient::Use use{{input.data(), kTokens, kIn},
                                  {output_grad.data(), kTokens, kOut}};
    backend.weight_gradient({{&use, 1}, {out.data(), kOut, kIn}});
    return out;
  }
};

double relative_error(const Values& values, const Values& exact) {
  double errors = 0, squares = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    errors += (values[i] - exact[i]) * (values[i] - exact[i]);
    squares += exact[i] * exact[i];
  }
  return std::sqrt(errors / squares);
}

class Int8Gradients : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const cpu::KernelTable& table : cpu::kernel_tables())
      if (table.int16) backends.emplace_back(3, std::string(table.name), Precision::int16_int8);
    if (backends.empty()) GTEST_SKIP() << "this CPU lacks AVX2";
  }

  std::deque<cpu::CpuBackend> backends;
  cpu::CpuBackend exact{2};
  Layer layer;
};

TEST_F(Int8Gradients, AreWithinOnePerCentAndTheForwardPassIsFarCloser) {
  const Values input_grad = layer.input_grad(exact), weight_grad = layer.weight_grad(exact);
  const auto is_int8_noise = ::testing::AllOf(::testing::Gt(0.004), ::testing::Lt(0.01));
  for (Backend& backend : backends) {
    EXPECT_THAT(relative_error(layer.input_grad(backend), input_grad), is_int8_noise);
    EXPECT_THAT(relative_error(layer.weight_grad(backend), weight_grad), is_int8_noise);
    EXPECT_LT(relative_error(layer.input_grad(backend, false), input_grad), 0.001);
  }
}

TEST_F(Int8Gradients, HaveTheSameBitsOnAnyNumberOfThreads) {
  cpu::CpuBackend one(1, cpu::instruction_sets().front(), Precision::int16_int8);
  EXPECT_TRUE(layer.input_grad(one) == layer.input_grad(backends.front()));
  EXPECT_TRUE(layer.weight_grad(one) == layer.weight_grad(backends.front()));
}

// As a softmax's gradient has: one large entry, and many that are a small part of a step.
TEST_F(Int8Gradients, KeepTheMeanOfValuesFarBelowAStep) {
  for (Index i = 0; i < std::ssize(layer.output_grad); ++i)
    layer.output_grad[i] =
        i / Layer::kOut % Layer::kOut == i % Layer::kOut ? -1 : 1e-4F * (1 + layer.output_grad[i]);
  std::ranges::fill(layer.weight, 1);
  std::ranges::fill(layer.input, 1);
  const auto mean = [](const Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
  };
  for (Backend& backend : backends) {
    EXPECT_NEAR(mean(layer.input_grad(backend)), mean(layer.input_grad(exact)), 2e-3);
    EXPECT_NEAR(mean(layer.weight_grad(backend)), mean(layer.weight_grad(exact)), 2e-3);
  }
}

TEST_F(Int8Gradients, KeepZeroAndNan) {
  std::ranges::fill(layer.output_grad, 0);
  layer.output_grad[Layer::kOut + 1] = NAN;
  layer.output_grad[2 * Layer::kOut + 2] = INFINITY;
  for (Backend& backend : backends)
    for (const Values& rows : {layer.input_grad(backend), layer.weight_grad(backend)})
      EXPECT_THAT((std::array{rows[0], rows[Layer::kIn], rows[2 * Layer::kIn]}),
                  ::testing::ElementsAre(0, ::testing::IsNan(), ::testing::IsNan()));
}

TEST_F(Int8Gradients, HaveTheSameBitsWithAndWithoutVnni) {
  constexpr Index kRows = 7, kDepth = 9, kWidth = 13;
  const cpu::KernelTable& table = cpu::kernel_tables().front();
  if (!table.int8_gradients || !table.int8_gradients_with_vnni)
    GTEST_SKIP() << "this CPU lacks VNNI";
  alignas(64) std::array<float, 64 * 64> quads{};
  std::copy_n(layer.input.begin(), quads.size(), quads.begin());
  const Values units(64, 1);
  const auto product = [&](const cpu::ProductKernels& kernels) {
    Values out(kRows * kWidth);
    kernels.multiply({.a = quads.data(),
                      .tile_step = cpu::kTileRows * kDepth,
                      .row_step = kDepth,
                      .k_step = 1,
                      .panel = quads.data(),
                      .depth = kDepth,
                      .out = {out.data(), kRows, kWidth},
                      .row_scales = units.data(),
                      .column_scales = units.data()});
    return out;
  };
  EXPECT_EQ(product(*table.int8_gradients_with_vnni), product(*table.int8_gradients));
}

}  // namespace
}  // namespace onmt::testing
