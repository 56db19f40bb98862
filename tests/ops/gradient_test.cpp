#include <gmock/gmock.h>

#include <array>

#include "onmt/checks/gradient_check.h"
#include "onmt/ops/activation.h"
#include "onmt/ops/attend.h"
#include "onmt/ops/dropout.h"
#include "onmt/ops/embed.h"
#include "onmt/ops/linear.h"
#include "onmt/ops/lstm.h"
#include "onmt/ops/rows.h"
#include "onmt/ops/softmax_loss.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

// Inputs are parameters, so that finite differences reach them. A softmax makes the output a loss.
class OpGradient : public DeviceTest {
 protected:
  static constexpr Index kRows = 6;
  static constexpr Index kCols = 3;

  static Var var(const Parameter& p) { return {p.value(), p.grad()}; }
  const Parameter& declare(Index rows, Index cols) {
    return store.weight(fmt::format("p{}", store.parameters().size()), rows, cols);
  }

  // `op` returns [kRows, kCols].
  std::optional<std::string> disagreement(FunctionRef<Var(Context&)> op, LossOptions options = {}) {
    const Parameter& weight = declare(4, kCols);
    const Parameter& bias = store.bias("bias", 4);
    store.initialize(1, 3);
    store.allocate_gradients(10);
    const auto loss = [&](Context& ctx) {
      const Ids targets = ctx.upload(std::array{1, 0, 3, kNoRow, 2, 1});
      return softmax_loss(ctx, op(ctx), weight, bias, targets, options);
    };
    return checks::check_gradients(store, loss, GetParam() == "cpu" ? 100 : 3);
  }

  ParameterStore store{backend()};
};
ONMT_ON_EVERY_DEVICE(OpGradient);

TEST_P(OpGradient, OfTheSmoothedLossInChunks) {
  const Parameter& x = declare(kRows, kCols);
  EXPECT_EQ(
      disagreement([&](Context&) { return var(x); }, {.label_smoothing = 0.2, .chunk_rows = 4}),
      std::nullopt);
}

TEST_P(OpGradient, OfAWeightUsedTwiceAndTanh) {
  const Parameter& x = declare(kRows, kCols);
  const Parameter& weight = declare(kCols, kCols);
  const Parameter& other = declare(kCols, kCols);
  const Parameter& bias = store.bias("other_bias", kCols);
  const auto op = [&](Context& ctx) {
    const Var hidden = tanh_in_place(ctx, linear(ctx, var(x), weight));
    const Var out = ctx.make(kRows, kCols);
    linear_into(ctx, out, var(x), other, &bias);
    add_linear(ctx, out, hidden, weight);
    return out;
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfGatherAddAndConcatenate) {
  const Parameter& a = declare(7, 2);
  const Parameter& b = declare(kRows, 1);
  const auto op = [&](Context& ctx) {
    const Var taken = gather(ctx, var(a), ctx.upload(std::array{6, 0, kNoRow, 2, 4, 1}));
    return concatenate(ctx, std::array{taken, add(ctx, var(b), taken.columns(1, 1))});
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfDropout) {
  const Parameter& x = declare(kRows, kCols);
  const auto op = [&](Context& ctx) {
    return DropoutSite("site", 0.4)(ctx, var(x), ctx.upload(std::array{1, 2, 3, 4, 5, 6}));
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfAnEmbeddingWithRepeatedIds) {
  const Parameter& table = store.table("table", 20, kCols);
  const auto op = [&](Context& ctx) {
    table.select_rows(backend(), std::array{2, 5, 19});
    return embed(ctx, prepare_lookup(ctx, table, std::array{19, 2, kNoRow, 2, 19, 19}));
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfAnLstmCell) {
  const Parameter& x = declare(kRows, 2);
  const Parameter& weight = declare(4 * kCols, 2);
  const Parameter& cell = declare(kRows, kCols);
  const auto op = [&](Context& ctx) {
    const Var gates = ctx.make_overwritten(kRows, 4 * kCols);
    linear_into(ctx, gates, var(x), weight, nullptr);
    const LstmState next = lstm_cell(ctx, gates, var(cell));
    return add(ctx, next.hidden, next.cell);
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfAnLstmOverUnevenSequences) {
  const Parameter& x = declare(kRows, 2);
  const Parameter& weight = declare(4 * kCols, 2);
  const Parameter& hidden_weight = declare(4 * kCols, kCols);
  const auto op = [&](Context& ctx) {
    const Var gates = ctx.make_overwritten(kRows, 4 * kCols);
    linear_into(ctx, gates, var(x), weight, nullptr);
    const LstmState states =
        lstm_sequence(ctx, gates, hidden_weight, Layout::packed(std::array<Index, 3>{3, 2, 1}));
    return add(ctx, states.hidden, states.cell);
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfDotAndAdditiveAttention) {
  const Parameter& query = declare(kRows, kCols);
  const Parameter& keys = declare(12, kCols);
  const Parameter& values = declare(12, kCols);
  const Parameter& vector = declare(1, kCols);
  const auto op = [&](Context& ctx) {
    const Ids spans = ctx.upload(std::array{0, 3, 3, 1, 4, 4, 8, 2, 10, 0, 10, 2}, 2);
    const Ids sentences = ctx.upload(std::array{2, 0, 1, 5, 4, 3});
    const Var dot =
        attend(ctx, var(query), {var(values), var(values), spans, 4}, sentences, nullptr).summary;
    return attend(ctx, dot, {var(keys), var(values), spans, 4}, sentences, &vector).summary;
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, ThatIsWrongIsNoticed) {
  const Parameter& x = declare(kRows, kCols);
  const auto forgets_backward = [&](Context& ctx) {
    const Var out = add(ctx, var(x), var(x));
    ctx.backend().tanh({out.value});
    return out;
  };
  EXPECT_THAT(disagreement(forgets_backward), ::testing::Optional(::testing::HasSubstr("p0")));
}

}  // namespace
}  // namespace onmt::testing
