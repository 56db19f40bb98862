#include "onmt/train/train_step.h"

#include <gmock/gmock.h>

#include <cmath>

#include "onmt/checks/gradient_check.h"
#include "onmt/checks/tiny_model.h"
#include "onmt/tensor/optimizers/adam.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

using checks::TinyModel;
using ::testing::FloatNear;
using ::testing::Pointwise;

// A large vocabulary, so that most rows of the embeddings get no gradient.
constexpr Index kVocabulary = 50;
constexpr StepLimits kLimits = {.table_rows = 100};

std::vector<float> weights_in(const TinyModel& model, const Buffer& flat) {
  std::vector<float> all;
  for (const Parameter& p : model.parameters().parameters())
    for (const float value : download(model.backend(), p.part_of(flat))) all.push_back(value);
  return all;
}

std::vector<float> weights_of(const TinyModel& model) {
  return weights_in(model, model.parameters().values());
}

class TrainStepTest : public DeviceTest {
 protected:
  // Of the mean loss per sentence, at the initial weights.
  std::vector<float> gradient() {
    TinyModel fresh(backend(), "dropout: 0.2", kVocabulary);
    checks::loss_and_gradients(fresh.parameters(),
                               [&](Context& ctx) { return fresh.batch_loss(ctx); });
    std::vector<float> all;
    for (const Parameter& p : fresh.parameters().parameters())
      for (const float g : checks::dense_gradient(backend(), p)) all.push_back(g / 4);
    return all;
  }

  TinyModel model{backend(), "dropout: 0.2", kVocabulary};
  Communicator alone;
  std::vector<float> initial = weights_of(model);
  std::vector<Batch> one_batch = {model.pairs()};
};
ONMT_ON_EVERY_DEVICE(TrainStepTest);

TEST_P(TrainStepTest, SgdFollowsTheGradientClippedToItsGlobalNorm) {
  TrainStep(model, {.optimizer = {.max_grad_norm = 0.1}}, kLimits, alone).update(one_batch, 1, 0.5);
  const std::vector<float> g = gradient();
  double norm = 0;
  for (const float value : g) norm = std::hypot(norm, value);
  ASSERT_GT(norm, 0.1);
  for (std::size_t i = 0; i < g.size(); ++i) initial[i] -= 0.5 * g[i] * 0.1 / norm;
  EXPECT_THAT(weights_of(model), Pointwise(FloatNear(1e-6), initial));
}

TEST_P(TrainStepTest, AdamsFirstStepIsItsRate) {
  TrainStep(model, {.optimizer = {.optim = optimizers::kAdam}}, kLimits, alone)
      .update(one_batch, 1, 0.01);
  const std::vector<float> g = gradient();
  for (std::size_t i = 0; i < g.size(); ++i) initial[i] -= 0.01 * g[i] / (std::abs(g[i]) + 1e-8);
  EXPECT_THAT(weights_of(model), Pointwise(FloatNear(1e-5), initial));
}

TEST_P(TrainStepTest, AccumulatedBatchesEqualOneLargeBatch) {
  TinyModel other(backend(), "dropout: 0.2", kVocabulary);
  const Batch& pairs = model.pairs();
  const std::vector<Batch> split = {{pairs[0]}, {pairs[1], pairs[2], pairs[3]}};
  TrainStep whole(model, {}, kLimits, alone);
  TrainStep parts(other, {}, kLimits, alone);
  for (const Index update : {1, 2}) {
    whole.update(one_batch, update, 1);
    parts.update(split, update, 1);
  }
  EXPECT_THAT(weights_of(other), Pointwise(FloatNear(1e-5), weights_of(model)));
  EXPECT_NE(weights_of(model), initial);
}

TEST_P(TrainStepTest, TheAverageTrailsTheWeightsAndIsOnlyLent) {
  TrainStep train_step(model, {.average = {.average_decay = 0.25}}, kLimits, alone);
  train_step.update(one_batch, 1000, 1);
  const std::vector<float> trained = weights_of(model);
  for (std::size_t i = 0; i < initial.size(); ++i)
    initial[i] = 0.75F * initial[i] + 0.25F * trained[i];
  train_step.average().with_averaged_weights(
      [&] { EXPECT_THAT(weights_of(model), Pointwise(FloatNear(1e-6), initial)); });
  EXPECT_EQ(weights_of(model), trained);
}

TEST_P(TrainStepTest, AGradientThatIsNotFiniteChangesNothing) {
  TrainStep train_step(model, {.optimizer = {.optim = optimizers::kAdam}}, kLimits, alone);
  const Floats bias = model.parameters().parameters().back().value().columns(0, 1);
  const std::vector<float> good = download(backend(), bias);
  upload(backend(), bias, std::vector{NAN});
  train_step.update(one_batch, 1, 0.1);
  EXPECT_FALSE(train_step.collect().at(0).was_applied);
  upload(backend(), bias, good);
  EXPECT_EQ(weights_of(model), initial);
  train_step.update(one_batch, 2, 0.1);
  EXPECT_TRUE(train_step.collect().at(0).was_applied);
}

TEST_P(TrainStepTest, ALossThatIsNotFiniteChangesNothingThoughItsGradientIs) {
  const Floats bias = model.generator().bias().value().columns(kEnd, 1);
  upload(backend(), bias, std::vector{-3e38F});
  TrainStep train_step(model, {}, kLimits, alone);
  train_step.update(one_batch, 1, 0.1);
  EXPECT_FALSE(train_step.collect().at(0).was_applied);
}

}  // namespace
}  // namespace onmt::testing
