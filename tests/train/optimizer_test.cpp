#include "onmt/train/optimizer.h"

#include <gmock/gmock.h>

#include <set>

#include "onmt/base/random.h"
#include "onmt/ops/embed.h"
#include "tests/support/devices.h"
#include "tests/support/textbook_optimizers.h"

namespace onmt::testing {
namespace {

constexpr Index kRows = 3000;
constexpr Index kCols = 3;

// Gives every weight its own gradient, zero or not.
class DenseReference {
 public:
  explicit DenseReference(std::vector<float> initial) : values(std::move(initial)) {}

  void update(const OptimizerOptions& o, Index number, const std::vector<int>& ids,
              const std::vector<float>& grads) {
    std::vector<double> dense(values.size());
    for (std::size_t i = 0; i < grads.size(); ++i)
      dense[ids[i / kCols] * kCols + i % kCols] += grads[i];
    const bool uses_rho = o.optim == optimizers::kAdadelta || o.optim == optimizers::kRmsProp;
    const UpdateSettings settings{.rule = o.optim,
                                  .rate = 0.1,
                                  .beta1 = 0.9,
                                  .beta2 = uses_rho ? 0.9F : 0.999F,
                                  .epsilon = o.optim == optimizers::kAdadelta  ? 1e-6F
                                             : o.optim == optimizers::kAdagrad ? 1e-10F
                                                                               : 1e-8F,
                                  .correction1 = float(1 / (1 - std::pow(0.9, number))),
                                  .correction2 = float(1 / (1 - std::pow(0.999, number))),
                                  .weight_decay = 0.01};
    for (Index i = 0; i < std::ssize(values); ++i)
      if (!o.lazy_embeddings || std::ranges::count(ids, i / kCols) > 0)
        textbook_step(settings, dense[i], values[i], means_[i], variances_[i]);
  }

  std::vector<float> values;

 private:
  std::vector<float> means_ = std::vector<float>(kRows * kCols);
  std::vector<float> variances_ = means_;
};

class Optimizers : public DeviceTest {
 protected:
  void expect_agreement(const OptimizerOptions& options) {
    ParameterStore store(backend());
    const Parameter& table = store.table("table", kRows, kCols);
    store.initialize(1, 1);
    store.allocate_gradients(1);
    Optimizer optimizer(store, options);
    DenseReference reference(download(backend(), table.value()));

    Random random(1);
    Index number = 0;
    for (const std::vector<int>& ids : {std::vector{2999, 5, 2999}, {1500, 5, 0, 5, 7}, {2999}}) {
      std::vector<float> grads(ids.size() * kCols);
      for (float& grad : grads) grad = random.uniform(-1, 1);
      const std::set distinct(ids.begin(), ids.end());
      table.select_rows(backend(), std::vector(distinct.begin(), distinct.end()));
      Context ctx(backend(), Context::Mode::training);
      const Var rows = embed(ctx, prepare_lookup(ctx, table, ids));
      ctx.on_backward([&](Backend&) { upload(backend(), rows.grad.floats(), grads); });
      ctx.backward();
      optimizer.update({++number, 0.1, 1, {}, ctx.upload_row(std::array{0.F})});
      reference.update(options, number, ids, grads);
    }
    EXPECT_THAT(download(backend(), table.value()),
                ::testing::Pointwise(::testing::FloatNear(2e-5), reference.values))
        << options.name() << (options.lazy_embeddings ? ", lazy" : "");
  }
};
ONMT_ON_EVERY_DEVICE(Optimizers);

TEST_P(Optimizers, MatchADenseReferenceWithRepeatedAndHighIds) {
  for (int rule = 0; rule < optimizers::kCount; ++rule)
    for (const bool is_lazy : {false, true})
      expect_agreement({.optim = UpdateRule(rule), .max_grad_norm = 0, .lazy_embeddings = is_lazy});
}

// The gradient's rows are orthogonal, so their lengths are its singular values.
TEST_P(Optimizers, MuonEvensOutTheSingularValuesOfAHiddenMatrix) {
  const auto newton_schulz = [](double x) {
    for (int i = 0; i < 5; ++i) x = 3.4445 * x - 4.7750 * std::pow(x, 3) + 2.0315 * std::pow(x, 5);
    return x;
  };
  for (const bool is_tall : {false, true}) {
    ParameterStore store(backend());
    const Parameter& matrix = store.weight("encoder.matrix", is_tall ? 4 : 2, is_tall ? 2 : 4);
    store.allocate();
    store.allocate_gradients(0);
    Optimizer optimizer(store, {.optim = optimizers::kMuon, .weight_decay = 0.5});
    const auto step_with = [&](float large, float small) {
      const auto of = [&](float a, float b) {
        return is_tall ? std::vector{a, b, a, -b, a, b, a, -b}
                       : std::vector{a, a, a, a, b, -b, b, -b};
      };
      Context ctx(backend(), Context::Mode::inference);
      upload(backend(), matrix.grad(), of(large, small));
      optimizer.update({1, 0.1, 1, {}, ctx.upload_row(std::array{0.F})});
      const double norm = std::hypot(40, 1), step = -0.1 * 0.2 * std::sqrt(4) / 2;
      EXPECT_THAT(download(backend(), matrix.value()),
                  ::testing::Pointwise(::testing::FloatNear(1e-4),
                                       of(float(step * newton_schulz(40 / norm)),
                                          float(step * newton_schulz(1 / norm)))));
    };
    step_with(40, 1);
    step_with(NAN, 1);  // This update is skipped, with its weight decay.
  }
}

}  // namespace
}  // namespace onmt::testing
