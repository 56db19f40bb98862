#include <gmock/gmock.h>

#include <array>

#include "onmt/checks/gradient_check.h"
#include "onmt/ops/activation.h"
#include "onmt/ops/arcs.h"
#include "onmt/ops/attend.h"
#include "onmt/ops/crf_loss.h"
#include "onmt/ops/dropout.h"
#include "onmt/ops/embed.h"
#include "onmt/ops/linear.h"
#include "onmt/ops/recurrent.h"
#include "onmt/ops/rows.h"
#include "onmt/ops/softmax_loss.h"
#include "onmt/ops/transformer.h"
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

TEST_P(OpGradient, OfAWeightedLoss) {
  const Parameter& x = declare(kRows, kCols);
  EXPECT_EQ(disagreement([&](Context&) { return var(x); }, {.weight = 3}), std::nullopt);
}

TEST_P(OpGradient, OfAWeightUsedTwiceAndTanh) {
  const Parameter& x = declare(kRows, kCols);
  const Parameter& weight = declare(kCols, kCols);
  const Parameter& other = declare(kCols, kCols);
  const Parameter& bias = store.bias("other_bias", kCols);
  const auto op = [&](Context& ctx) {
    const Var hidden = activate(ctx, linear(ctx, var(x), weight), Activation::Function::tanh);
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

TEST_P(OpGradient, OfGeluSiluAndRelu) {
  const Parameter& x = declare(kRows, kCols);
  const auto op = [&](Context& ctx) {
    using enum Activation::Function;
    const Var smooth = activate(ctx, activate(ctx, scaled(ctx, var(x), 2), gelu), silu);
    return add_residual(ctx, smooth, activate(ctx, scaled(ctx, var(x), 1), relu),
                        DropoutSite("site", 0.3), ctx.upload(std::array{1, 2, 3, 4, 5, 6}));
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfEachCellStepByStepAndOverUnevenSequences) {
  // Differences would straddle ReLU's kink, so PyTorch checks that one.
  for (const CellType type : {CellType::lstm, CellType::gru, CellType::tanh}) {
    ParameterStore own(backend());
    const Parameter& x = own.weight("x", kRows, gate_blocks(type) * kCols);
    const Parameter& weight = own.weight("weight", weight_blocks(type) * kCols, kCols);
    const Parameter& out = own.weight("out", 4, kCols);
    const Parameter& bias = own.bias("bias", 4);
    own.initialize(1, 5);
    own.allocate_gradients(0);
    const auto loss = [&](Context& ctx) {
      const auto gates = [&] {
        const Var made = ctx.make_overwritten(kRows, x.cols());
        copy_into(ctx, made, var(x));
        return made;
      };
      const Ids keys = ctx.upload(std::array{1, 2, 3, 1, 2, 1});
      const Recurrence recurrence{type, &weight,
                                  DropoutSite("state", type == CellType::gru ? 0.3 : 0)};
      const RnnState states =
          rnn_sequence(ctx, recurrence, gates(), Layout::packed(std::array<Index, 3>{3, 2, 1}),
                       {.noise_keys = keys, .reads_cells = true});
      const RnnState next = rnn_cell(ctx, recurrence, gates(), states, keys);
      return softmax_loss(ctx, next.hidden, out, bias, ctx.upload(std::array{1, 0, 3, 0, 2, 1}),
                          {});
    };
    EXPECT_EQ(checks::check_gradients(own, loss, GetParam() == "cpu" ? 100 : 2), std::nullopt)
        << int(type);
  }
}

TEST_P(OpGradient, OfNormalisationRotationAndHeads) {
  const Parameter& x = declare(kRows, 12);
  const Parameter& gain = declare(1, 12);
  const Parameter& bias = declare(1, 12);
  const auto op = [&](Context& ctx) {
    const Var all = layer_norm(ctx, var(x), gain, &bias, 1e-6F);
    const Floats sin_cos{ctx.upload_row(std::array{0.6F, 0.8F, -0.8F, 0.6F}).data, 2, 2};
    rotate(ctx, all.columns(0, 8), sin_cos, ctx.upload(std::array{0, 1, 1, 0, 1, 0}));
    const Ids table = ctx.upload(std::array{0, 2, 4, 5, 1, 3, kNoRow, kNoRow}, 4);
    const HeadOptions options{2,
                              table,
                              table,
                              /*is_causal=*/true,
                              DropoutSite("weights", 0.3),
                              ctx.upload(std::array{1, 2, 3, 4, 5, 6})};
    return attend_with_heads(ctx, all.columns(0, 4), all.columns(4, 8), options).columns(0, kCols);
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfTheConsistencyLossInChunks) {
  const Parameter& x = declare(kRows, kCols);
  const Parameter& weight = declare(4, kCols);
  const Parameter& bias = store.bias("bias", 4);
  store.initialize(1, 3);
  store.allocate_gradients(0);
  const auto loss = [&](Context& ctx) {
    const Floats both = ctx.scratch(2 * kRows, SoftmaxLoss::kColumns);
    const auto results = std::make_shared<Floats>();
    ctx.on_backward([=](Backend& backend) {
      backend.move_rows({.from = *results, .to = both.slice(0, kRows)});
    });
    *results =
        softmax_loss(ctx, var(x), weight, bias, ctx.upload(std::array{1, 1, kNoRow, kNoRow, 3, 3}),
                     {.label_smoothing = 0.1,
                      .chunk_rows = 3,
                      .consistency = 2,
                      .divergences = both.slice(kRows, kRows)});
    return both;
  };
  EXPECT_EQ(checks::check_gradients(store, loss, GetParam() == "cpu" ? 100 : 3), std::nullopt);
}

TEST_P(OpGradient, OfAnSsruOverUnevenSequences) {
  const Parameter& gates = declare(kRows, 2 * kCols);
  const auto op = [&](Context& ctx) {
    return ssru(ctx, var(gates), ctx.upload(std::array{0, 2, 4, 5, 1, 3, kNoRow, kNoRow}, 4));
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfRowsTakenTwice) {
  const Parameter& x = declare(4, kCols);
  const auto op = [&](Context& ctx) {
    return take_rows(ctx, var(x), prepare_rows(ctx, std::array{3, 0, kNoRow, 3, 3, 1}));
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, OfArcScoresAndTheirLoss) {
  const Parameter& dependents = declare(kRows, kCols);
  const Parameter& heads = declare(kRows, kCols);
  store.initialize(1, 3);
  store.allocate_gradients(0);
  const auto loss = [&](Context& ctx) {
    const Ids table = ctx.upload(std::array{0, 2, 4, 5, 1, 3, kNoRow, kNoRow}, 4);
    return arc_loss(ctx, arc_scores(ctx, var(dependents), var(heads), table),
                    ctx.upload(std::array{3, 1, 0, 1, 2, 2}));
  };
  EXPECT_EQ(checks::check_gradients(store, loss, GetParam() == "cpu" ? 100 : 3), std::nullopt);
}

TEST_P(OpGradient, OfTheCrf) {
  const Parameter& scores = declare(kRows, kCols);
  const Parameter& transitions = declare(kCols + 2, kCols);
  store.initialize(1, 3);
  store.allocate_gradients(0);
  const auto loss = [&](Context& ctx) {
    const Ids table = ctx.upload(std::array{0, 2, 3, 4, 1, kNoRow, kNoRow, kNoRow}, 4);
    return crf_loss(ctx, var(scores), transitions, table,
                    ctx.upload(std::array{1, 0, 2, 2, 1, kNoRow}));
  };
  EXPECT_EQ(checks::check_gradients(store, loss, GetParam() == "cpu" ? 100 : 3), std::nullopt);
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
        attend(ctx, var(query), {var(values), var(values), spans, 4}, sentences, nullptr).context;
    return attend(ctx, dot, {var(keys), var(values), spans, 4}, sentences, &vector).context;
  };
  EXPECT_EQ(disagreement(op), std::nullopt);
}

TEST_P(OpGradient, ThatIsWrongIsNoticed) {
  const Parameter& x = declare(kRows, kCols);
  const auto forgets_backward = [&](Context& ctx) {
    const Var out = add(ctx, var(x), var(x));
    ctx.backend().activate({.input = out.value, .output = out.value});
    return out;
  };
  EXPECT_THAT(disagreement(forgets_backward), ::testing::Optional(::testing::HasSubstr("p0")));
}

}  // namespace
}  // namespace onmt::testing
