// The two ways of doing less in the output layer, against the exact loss and gradient.
#include <gmock/gmock.h>

#include "onmt/checks/gradient_check.h"
#include "onmt/checks/tiny_model.h"
#include "tests/support/devices.h"
#include "tests/support/plain_backend.h"

namespace onmt::testing {
namespace {

using checks::TinyModel;
using ::testing::FloatNear;
using ::testing::Not;
using ::testing::Pointwise;

constexpr Index kWords = 400;

struct Found {
  double loss = 0;
  std::vector<float> gradient;
};

// The mean over `draws` different samples.
Found mean_of(Backend& backend, const std::string& options, int draws) {
  TinyModel model(backend, "{label_smoothing: 0.1, " + options + "}", kWords);
  std::vector<TokenPair> pairs = model.pairs();
  Found mean;
  for (int draw = 0; draw < draws; ++draw) {
    for (TokenPair& pair : pairs) ++pair.noise_seed;
    model.select_embedding_rows(pairs);
    const auto loss = [&](Context& ctx) { return model.loss(ctx, model.prepare(ctx, pairs)); };
    mean.loss +=
        checks::loss_and_gradients(model.parameters(), loss, SoftmaxLoss::kNegativeLogLikelihood) /
        draws;
    std::size_t i = 0;
    for (const Parameter& p : model.parameters().parameters())
      for (const float g : checks::dense_gradient(backend, p)) {
        if (draw == 0) mean.gradient.push_back(0);
        mean.gradient[i++] += g / float(draws);
      }
  }
  return mean;
}

TEST(SampledGradient, LeavesTheLossExactAndIsUnbiased) {
  const auto cpu = open_test_device("cpu");
  const Found exact = mean_of(*cpu, "sampled_gradient: 0", 1);
  const Found once = mean_of(*cpu, "sampled_gradient: 0.05", 1);
  EXPECT_EQ(once.loss, exact.loss);
  EXPECT_THAT(once.gradient, Not(Pointwise(FloatNear(0.05), exact.gradient)));
  EXPECT_THAT(mean_of(*cpu, "sampled_gradient: 0.05", 1000).gradient,
              Pointwise(FloatNear(0.01), exact.gradient));
}

TEST(SampledSoftmax, ApproachesTheWholeOneOnAverage) {
  const auto cpu = open_test_device("cpu");
  const Found exact = mean_of(*cpu, "sample_vocab: 0", 1);
  const Found sampled = mean_of(*cpu, "sample_vocab: 100", 1000);
  EXPECT_NEAR(sampled.loss, exact.loss, 0.05);
  EXPECT_THAT(sampled.gradient, Pointwise(FloatNear(0.02), exact.gradient));
}

class Sampling : public DeviceTest {};
ONMT_ON_EVERY_DEVICE(Sampling);

TEST_P(Sampling, OfAllWordsIsExact) {
  for (const std::string tying :
       {"word_vec_size: 5", "word_vec_size: 6, share_embeddings: 1, share_decoder_embeddings: 1"})
    EXPECT_THAT(mean_of(backend(), tying + ", sample_vocab: 400", 1).gradient,
                Pointwise(FloatNear(1e-5), mean_of(backend(), tying, 1).gradient));
}

TEST_P(Sampling, OfCandidatesHasTheGradientOfItsOwnLoss) {
  TinyModel model(backend(), "{sample_vocab: 40, label_smoothing: 0.1}", kWords);
  EXPECT_EQ(model.generator().weight().selected_ids().rows, 40);
  const auto loss = [&](Context& ctx) { return model.batch_loss(ctx); };
  EXPECT_EQ(checks::check_gradients(model.parameters(), loss, GetParam() == "cpu" ? 20 : 1),
            std::nullopt);
}

TEST_P(Sampling, IsTheSameOnEveryDevice) {
  const std::string both = "sample_vocab: 60, sampled_gradient: 0.1";
  EXPECT_THAT(mean_of(backend(), both, 2).gradient,
              Pointwise(FloatNear(1e-4), mean_of(*make_plain_backend(), both, 2).gradient));
}

}  // namespace
}  // namespace onmt::testing
