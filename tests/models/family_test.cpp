// Taggers and language models, and the ways of saving memory.
#include <gmock/gmock.h>

#include "onmt/checks/gradient_check.h"
#include "onmt/checks/tiny_model.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

using checks::Tiny;
using ::testing::FloatNear;
using ::testing::Not;
using ::testing::Pointwise;

struct Step {
  double loss;
  std::vector<float> gradient;
  Index bytes;
};

class Family : public DeviceTest {
 protected:
  template <class Kind>
  Step step_of(const std::string& options) {
    Tiny<Kind> model(backend(), "{" + options + "}");
    Step step{checks::loss_and_gradients(model.parameters(),
                                         [&](Context& ctx) { return model.batch_loss(ctx); })};
    for (const Parameter& p : model.parameters().parameters())
      for (const float g : checks::dense_gradient(backend(), p)) step.gradient.push_back(g);
    Context ctx(backend(), Context::Mode::training);
    model.batch_loss(ctx);
    ctx.backward();
    step.bytes = ctx.footprint().total();
    return step;
  }

  template <class Kind>
  void expect_right_gradients(const std::string& options) {
    Tiny<Kind> model(backend(), "{" + options + "}");
    const auto loss = [&](Context& ctx) { return model.batch_loss(ctx); };
    EXPECT_EQ(checks::check_gradients(model.parameters(), loss, GetParam() == "cpu" ? 8 : 1),
              std::nullopt)
        << options;
  }

  template <class Kind>
  void expect_same_when_recomputed(const std::string& options) {
    const Step plain = step_of<Kind>(options);
    const Step recomputed = step_of<Kind>(options + ", recompute: true");
    EXPECT_EQ(recomputed.loss, plain.loss) << options;
    EXPECT_THAT(recomputed.gradient, Pointwise(FloatNear(1e-5), plain.gradient)) << options;
    EXPECT_LT(recomputed.bytes, plain.bytes) << options;
  }

  template <class Kind>
  void expect_truncation(const std::string& options) {
    const Step whole = step_of<Kind>(options);
    EXPECT_THAT(step_of<Kind>(options + ", bptt: 8").gradient,
                Pointwise(FloatNear(1e-5), whole.gradient));
    const Step cut = step_of<Kind>(options + ", bptt: 2");
    EXPECT_NEAR(cut.loss, whole.loss, 1e-4);
    EXPECT_THAT(cut.gradient, Not(Pointwise(FloatNear(1e-3), whole.gradient)));
    // Nothing is cut on the way to the output layer, whose parameters come last.
    EXPECT_THAT(
        std::vector(cut.gradient.end() - 70, cut.gradient.end()),
        Pointwise(FloatNear(1e-5), std::vector(whole.gradient.end() - 70, whole.gradient.end())));
  }
};
ONMT_ON_EVERY_DEVICE(Family);

TEST_P(Family, GradientsAgreeWithFiniteDifferences) {
  expect_right_gradients<Tagger>("layers: 1, char_size: 2, loglikelihood: sentence, dropout: 0.2");
  if (GetParam() != "cpu") return;  // The emulator is slow, and PyTorch covers the rest there.
  expect_right_gradients<Tagger>("layers: 3, word_vec_size: 6, residual: true, encoder_type: brnn");
  expect_right_gradients<Tagger>("encoder_type: pdbrnn, rnn_type: GRU, dropout: 0.2");
  expect_right_gradients<Tagger>("layers: 3, linear_skips: true, dropout: 0.2");
  expect_right_gradients<LanguageModel>("dropout: 0.2, dropout_type: variational, residual: true");
}

TEST_P(Family, RecomputingGivesTheSameGradientInLessMemory) {
  expect_same_when_recomputed<Tagger>("layers: 6, residual: true, rnn_size: 24, dropout: 0.2");
  expect_same_when_recomputed<TranslationModel>(
      "layers: 4, encoder_type: brnn, rnn_size: 24, dropout: 0.2");
  expect_same_when_recomputed<TranslationModel>(
      "encoder_type: transformer, decoder_type: transformer, dropout: 0.2, attention_dropout: 0.1");
  expect_same_when_recomputed<Tagger>("layers: 6, linear_skips: true, rnn_size: 24");
  expect_same_when_recomputed<LanguageModel>("layers: 4, rnn_size: 24, rnn_type: GRU");
}

TEST_P(Family, TruncationKeepsTheLossAndCutsTheGradient) {
  expect_truncation<Tagger>("dropout: 0.2, dropout_type: variational, residual: true");
  expect_truncation<Tagger>("layers: 3, linear_skips: true");
  expect_truncation<LanguageModel>("rnn_type: GRU, dropout: 0.2");
}

TEST_P(Family, AClipAtEachStepBoundsTheGradientOfTheGates) {
  Tiny<Tagger> model(backend(), "{layers: 1, rnn_type: ReLU, rnn_grad_clip: 0.001}");
  checks::loss_and_gradients(model.parameters(),
                             [&](Context& ctx) { return model.batch_loss(ctx); });
  const Parameter& bias = model.parameters().parameters()[3];
  ASSERT_EQ(bias.name(), "encoder.forward.0.bias");
  EXPECT_THAT(download(backend(), bias.grad()), ::testing::Each(FloatNear(0, 14 * 0.001)));
  EXPECT_THAT(download(backend(), bias.grad()), ::testing::Contains(Not(0)));
}

TEST_P(Family, ALanguageModelsStepsMatchTheWholeSequence) {
  for (const char* options :
       {"rnn_type: LSTM", "rnn_type: GRU", "decoder_type: transformer", "decoder_type: ssru"}) {
    const Tiny<LanguageModel> model(backend(), options);
    Context ctx(backend(), Context::Mode::inference);
    const TokenPair& pair = model.pairs()[1];
    DecoderState whole = model.target().decoder().empty_state();
    DecoderState stepped = model.target().decoder().empty_state();
    const Var expected = model.target()(ctx, model.prepare(ctx, {&pair, 1}).target, whole).output;
    for (Index t = 0; t <= std::ssize(pair.target); ++t) {
      const TokenId word = t > 0 ? pair.target[t - 1] : kBegin;
      EXPECT_THAT(
          download(backend(), model.target().step(ctx, {&word, 1}, {}, {}, stepped).output.value),
          Pointwise(FloatNear(1e-5), download(backend(), expected.value.slice(t, 1))))
          << options << ", step " << t;
    }
  }
}

}  // namespace
}  // namespace onmt::testing
