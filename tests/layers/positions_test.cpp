#include "onmt/layers/positions.h"

#include <gmock/gmock.h>

#include <numeric>

#include "onmt/cpu/backend.h"

namespace onmt::testing {
namespace {

// For each key's position minus its query's, from -128 to 128.
std::vector<float> buckets_by_distance(bool is_causal) {
  cpu::CpuBackend backend(1);
  ParameterStore store(backend);
  const Positions positions(store, "stack", {.kind = PositionSpec::Kind::score_bias}, {1, 1, 1},
                            is_causal);
  store.allocate();
  std::vector<float> numbers(32);
  std::iota(numbers.begin(), numbers.end(), 0);
  upload(backend, store.parameters().front().value(), numbers);
  Context ctx(backend, Context::Mode::inference);
  return download(backend, positions.score_bias(ctx, positions.prepare(ctx, {0})).value);
}

// With T5's 32 buckets up to a distance of 128, a bucket starts at 8 * 16^(n / 8) in the encoder,
// and at 16 * 8^(n / 16) in the decoder.
TEST(Positions, ScoreBiasBucketsAreThoseOfT5) {
  const std::vector<float> encoder = buckets_by_distance(false);
  int bucket = 8;
  for (const int start : {8, 12, 16, 23, 32, 46, 64, 91}) {
    EXPECT_EQ(encoder[128 - start], bucket);
    EXPECT_EQ(encoder[128 - start + 1], bucket - 1);
    EXPECT_EQ(encoder[128 + start], 16 + bucket);
    ++bucket;
  }
  EXPECT_EQ(encoder[128], 0);
  EXPECT_EQ(encoder[256], 31);

  const std::vector<float> decoder = buckets_by_distance(true);
  for (const auto& [distance, expected] :
       {std::pair{15, 15}, {18, 16}, {19, 17}, {112, 30}, {113, 31}, {128, 31}, {-5, 0}})
    EXPECT_EQ(decoder[128 - distance], expected) << distance;
}

}  // namespace
}  // namespace onmt::testing
